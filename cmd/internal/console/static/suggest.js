// @ts-check
// Suggestions under a field: agents' names after an @ in a form with data-names, and tickets in a field with data-finds.
// The form has a .suggestions element for them. Tab or Enter takes the marked one, and the arrows move the mark.
'use strict';

const maxSuggestions = 6;
let latestSearch = 0;

/**
 * Counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
 * @param {string} a
 * @param {string} b
 */
function distance(a, b) {
  const rows = Array.from({length: a.length + 1}, (_, i) => Array.from({length: b.length + 1}, (_, j) => i + j));
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      const swap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? rows[i - 2][j - 2] + 1 : Infinity;
      rows[i][j] = Math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]), swap);
    }
  }
  return rows[a.length][b.length];
}

/**
 * @param {HTMLElement} form
 * @returns {string[]}
 */
function namesIn(form) {
  return JSON.parse(form.dataset.names ?? '[]');
}

/**
 * Finds each @name that is no agent's, outside code, addresses and packages' names.
 * @param {HTMLElement} form
 * @param {string} text
 * @returns {{typed: string, at: number, meant?: string}[]}
 */
function strangers(form, text) {
  if (!form.dataset.names) return [];
  const names = namesIn(form);
  const prose = text.replace(/```[^]*?(```|$)|`[^`\n]*`/g, (code) => ' '.repeat(code.length));
  return [...prose.matchAll(/(?<![\p{L}\p{N}_/@.])@([\p{L}\p{N}_]+(?:[-./][\p{L}\p{N}_]+)*)/gu)].flatMap(({1: typed, index}) => {
    const [word, rest] = [typed.toLowerCase(), prose.slice(index + 1).toLowerCase()];
    const known = names.some((name) => rest.startsWith(name.toLowerCase()) && !/^[-./]?[a-z0-9_]/.test(rest.slice(name.length)));
    if (known || typed.includes('/') || typed.length > 64) return [];
    /** @param {string} name */
    const far = (name) => name.toLowerCase().startsWith(word) ? 0 : distance(word, name.toLowerCase());
    const meant = names.filter((name) => far(name) <= (word.length < 6 ? 1 : 2)).sort((a, b) => far(a) - far(b))[0];
    return [{typed, at: index + 1, meant}];
  });
}

/**
 * What to tell the sender of a message about whom it did not wake.
 * @param {HTMLElement} form
 * @param {string} text
 * @param {string[]} warnings The server's.
 */
function hintsAfter(form, text, warnings) {
  form.querySelector('.suggestions')?.replaceChildren();
  const hints = strangers(form, text).map(({typed, meant}) => `Sent, but no agent is named @${typed}.${meant ? ` Did you mean @${meant}?` : ''}`);
  return [...new Set([...hints, ...warnings])].slice(0, maxSuggestions).map((hint) => element('span', 'note', hint));
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} label
 * @param {string} text
 * @param {number} from
 * @param {number} to
 */
function suggestion(field, label, text, from, to) {
  return action(label, () => {
    field.focus();
    field.setRangeText(text, from, to, 'end');
    field.dispatchEvent(new Event('change', {bubbles: true}));
    field.form?.querySelector('.suggestions')?.replaceChildren();
  });
}

/**
 * @param {Element} place
 * @param {HTMLElement[]} choices
 */
function offer(place, choices) {
  place.replaceChildren(...choices);
  choices[0]?.classList.add('chosen');
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {HTMLFormElement} form
 * @param {Element} place
 */
function suggestNames(field, form, place) {
  const caret = field.selectionEnd;
  const begun = /(?:^|[\s(])@([^\s@]*)$/.exec(field.value.slice(0, caret))?.[1].toLowerCase();
  const names = begun === undefined ? [] : namesIn(form).filter((name) => name.toLowerCase().startsWith(begun));
  if (begun !== undefined && names.length && !names.some((name) => name.toLowerCase() === begun)) {
    return offer(place, names.slice(0, maxSuggestions).map((name) => suggestion(field, `@${name}`, `${name} `, caret - begun.length, caret)));
  }
  place.replaceChildren(...strangers(form, field.value).slice(0, maxSuggestions).map(({typed, at, meant}) =>
    element('span', 'note', `No agent is named @${typed}. `, meant ? suggestion(field, `Did you mean @${meant}?`, meant, at, at + typed.length) : '')));
}

/**
 * @param {HTMLInputElement} field
 * @param {Element} place
 */
async function suggestTickets(field, place) {
  const mine = ++latestSearch;
  place.replaceChildren();
  await new Promise((resolve) => setTimeout(resolve, 100));
  if (mine !== latestSearch || !field.value.trim()) return;
  const reply = await post(`${base}/call/ticket.list`, {query: field.value, limit: maxSuggestions + 1}).catch(() => undefined);
  if (mine !== latestSearch || !reply) return;
  /** @type {{ticket_id: string, key: string, title: string}[]} */
  const found = reply.result.items;
  const others = found.filter((ticket) => ticket.ticket_id !== field.dataset.finds).slice(0, maxSuggestions);
  if (others.some(({key}) => key.toLowerCase() === field.value.trim().toLowerCase())) return;
  if (!others.length) return place.replaceChildren(element('span', 'note', 'No other ticket has these words.'));
  offer(place, others.map(({key, title}) => suggestion(field, `${key}  ${title}`, key, 0, field.value.length)));
}

document.addEventListener('input', ({target}) => {
  const place = isField(target) && target.form?.querySelector('.suggestions');
  if (!place || !target.form) return;
  if (target instanceof HTMLTextAreaElement) suggestNames(target, target.form, place);
  else if (target instanceof HTMLInputElement && 'finds' in target.dataset) suggestTickets(target, place);
});

document.addEventListener('keydown', (event) => {
  const {key, target} = event;
  const chosen = isField(target) && isText(target) && target.form?.querySelector('.suggestions .chosen');
  if (!(chosen instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing) return;
  const neighbour = key === 'ArrowDown' ? chosen.nextElementSibling : chosen.previousElementSibling;
  if (key === 'Tab' || key === 'Enter') chosen.click();
  else if (key === 'Escape') chosen.parentElement?.replaceChildren();
  else if (key !== 'ArrowDown' && key !== 'ArrowUp') return;
  else if (neighbour) for (const choice of [chosen, neighbour]) choice.classList.toggle('chosen');
  event.preventDefault();
});
