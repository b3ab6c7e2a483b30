// @ts-check
// Updating a page in place, so that focus, scrolling and half-written text survive.
'use strict';

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/**
 * @param {unknown} node
 * @returns {node is Field}
 */
function isField(node) {
  return node instanceof HTMLInputElement || node instanceof HTMLSelectElement || node instanceof HTMLTextAreaElement;
}

/**
 * Reports whether a person has changed a field.
 * @param {Field} field
 */
function edited(field) {
  if (field instanceof HTMLSelectElement) {
    return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  }
  if (field instanceof HTMLInputElement && field.type === 'checkbox') return field.checked !== field.defaultChecked;
  return field.value !== field.defaultValue;
}

/** Attributes that the visitor or these scripts set, and the server knows nothing of. */
const ownAttributes = new Set(['open', 'data-marked', 'data-edited', 'aria-busy']);

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morph(old, fresh) {
  if (old.matches('[data-keep], dialog[open], output') || (isField(old) && edited(old))) return;
  for (const {name} of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !ownAttributes.has(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
  if (old instanceof HTMLSelectElement) {
    old.selectedIndex = Math.max([...old.options].findIndex((option) => option.defaultSelected), 0);
  }
}

/**
 * Children with an id are matched by it, and the others in order. One that stays
 * is not moved if that can be helped, since a move would take its focus.
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  /** @param {Node} node */
  const keyOf = (node) => node.nodeName + '#' + (node instanceof Element ? node.getAttribute('id') ?? '' : '');
  const spare = Map.groupBy([...old.childNodes], keyOf);
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(keyOf(node))?.shift();
    if (!match) return node;
    if (match instanceof Element) morph(match, /** @type {Element} */ (node));
    else if (match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
    return match;
  });
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let next = old.firstChild;
  for (const node of wanted) {
    if (node.contains(document.activeElement)) next = node;
    if (node === next) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}
