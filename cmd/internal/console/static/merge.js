// @ts-check
// Merging two people's edits of one text, line by line.
'use strict';

/** Bounds the table that compares two texts. Past it, their differing middles count as wholly changed. */
const maxCells = 16_000_000;

/**
 * Finds a longest common subsequence.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Map<number, number>} Where each line of before that stays is in after.
 */
function keptLines(before, after) {
  const kept = new Map();
  let [start, endBefore, endAfter] = [0, before.length, after.length];
  for (; start < endBefore && start < endAfter && before[start] === after[start]; start++) kept.set(start, start);
  while (start < endBefore && start < endAfter && before[endBefore - 1] === after[endAfter - 1]) kept.set(--endBefore, --endAfter);
  const [rows, columns] = [endBefore - start, endAfter - start];
  if (rows * columns > maxCells) return kept;
  const longest = Array.from({length: rows + 1}, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      longest[i][j] = before[start + i] === after[start + j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (before[start + i] === after[start + j]) kept.set(start + i++, start + j++);
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return kept;
}

/**
 * Where both changed the same lines, the result has theirs and then mine, so that nothing is lost.
 * @param {string} baseText
 * @param {string} myText
 * @param {string} theirText
 * @returns {{text: string, overlaps: number}}
 */
function mergeTexts(baseText, myText, theirText) {
  const [original, mine, theirs] = [baseText, myText, theirText].map((text) => text ? text.split('\n') : []);
  const [inMine, inTheirs] = [keptLines(original, mine), keptLines(original, theirs)];
  inMine.set(original.length, mine.length);
  inTheirs.set(original.length, theirs.length);
  /** @type {string[][]} */
  const parts = [];
  let [overlaps, from, myFrom, theirFrom] = [0, 0, 0, 0];
  for (let to = 0; to <= original.length; to++) {
    const [myTo, theirTo] = [inMine.get(to), inTheirs.get(to)];
    if (myTo === undefined || theirTo === undefined) continue;
    // Both have kept this line, so what lies before it can be settled.
    const between = [original.slice(from, to), mine.slice(myFrom, myTo), theirs.slice(theirFrom, theirTo)];
    const [was, my, their] = between.map((lines) => JSON.stringify(lines));
    if (my === was || my === their) parts.push(between[2]);
    else if (their === was) parts.push(between[1]);
    else {
      parts.push(between[2], between[1]);
      if (to > from) overlaps++;
    }
    parts.push(original.slice(to, to + 1));
    [from, myFrom, theirFrom] = [to + 1, myTo + 1, theirTo + 1];
  }
  return {text: parts.flat().join('\n'), overlaps};
}
