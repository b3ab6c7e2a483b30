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
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
function isCheckbox(field) {
  return field instanceof HTMLInputElement && (field.type === 'checkbox' || field.type === 'radio');
}

/**
 * Reports whether a field holds what a person types, and not a choice.
 * @param {Field} field
 * @returns {field is HTMLInputElement | HTMLTextAreaElement}
 */
function isText(field) {
  return !(field instanceof HTMLSelectElement) && !isCheckbox(field) && field.type !== 'hidden';
}

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  return [...form.querySelectorAll('[name]')].filter(isField);
}

/** @param {Field} field */
function textOf(field) {
  return isCheckbox(field) ? String(field.checked) : field.value;
}

/**
 * @param {Field} field
 * @param {string} text
 */
function setText(field, text) {
  if (isCheckbox(field)) field.checked = text === 'true';
  else if (field.value !== text) field.value = text;
}

/**
 * A field's base is the server's value from which the person's edit began.
 * @param {Field} field
 * @returns {string}
 */
function baseOf(field) {
  if (field instanceof HTMLSelectElement) return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? '';
  return isCheckbox(field) ? String(field.defaultChecked) : field.defaultValue;
}

/**
 * Changes a field's base, and not what it shows.
 * @param {Field} field
 * @param {string} text
 */
function setBase(field, text) {
  const shown = textOf(field);
  if (field instanceof HTMLSelectElement) {
    if (![...field.options].some(({value}) => value === text)) field.add(new Option(text, text));
    for (const option of field.options) option.defaultSelected = option.value === text;
  } else if (isCheckbox(field)) field.defaultChecked = text === 'true';
  else field.defaultValue = text;
  setText(field, shown);
}

/**
 * Reports whether a person has changed a field. An input drops line breaks by itself.
 * @param {Field} field
 */
function edited(field) {
  return textOf(field) !== (field instanceof HTMLInputElement ? baseOf(field).replaceAll('\n', '') : baseOf(field));
}

/** Attributes that the visitor or these scripts set, and the server knows nothing of. */
const ownAttributes = new Set(['open', 'data-marked', 'data-edited', 'aria-busy']);

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morph(old, fresh) {
  if (old.matches('[data-keep], dialog[open], output')) return;
  // An edit keeps its base, by which a clash is found, until the server has the same value.
  if (isField(old) && isField(fresh) && edited(old) && textOf(old) !== baseOf(fresh)) return;
  const searching = old === document.activeElement && old.matches('[data-auto] [type=search]');
  for (const {name} of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !ownAttributes.has(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value && !ownAttributes.has(name)) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
  if (isField(old) && !searching) setText(old, baseOf(old));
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
