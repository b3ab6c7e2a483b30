// @ts-check
// The keyboard. data-row marks what j and k move through, data-item what a, r and b
// act on, data-key a control's key, and data-go the letter that follows g.
'use strict';

/** How long an item must have been marked before a key answers it, so that a key meant for the last one misses. */
const armAfter = 500;

/** How long keys rest after a letter that means nothing here, so that a sentence typed outside its field does nothing. */
const restFor = 1500;

/** @type {HTMLElement | undefined} */
let marked;
let armTimer = 0;
let going = false;
let restUntil = 0;
/** @type {HTMLElement[]} The items that take the mark if the marked one goes, the nearest first. */
let successors = [];

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
function every(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {HTMLElement | undefined} item
 * @param {boolean} chosen Whether the visitor picked it, and so has seen it.
 */
function mark(item, chosen) {
  if (item === marked && !chosen) return;
  clearTimeout(armTimer);
  delete marked?.dataset.marked;
  marked = item;
  if (!item) return;
  item.dataset.marked = chosen ? 'armed' : 'new';
  armTimer = setTimeout(() => { item.dataset.marked = 'armed'; }, armAfter);
}

function noteSuccessors() {
  const items = every('[data-item]');
  const at = marked ? items.indexOf(marked) : -1;
  successors = at > 0 ? [...items.slice(at + 1), ...items.slice(0, at).reverse()] : [];
}

function keepMark() {
  if (!marked?.isConnected) mark(successors.find((item) => item.isConnected) ?? every('[data-item]')[0], false);
}

/**
 * Reports whether a key is part of a sentence that has missed its field.
 * @param {string} key
 */
function isStray(key) {
  if (key.length > 1) return false;
  const resting = performance.now() < restUntil;
  const known = going || 'jkgarb'.includes(key) || every('[data-key]').some(({dataset}) => dataset.key === key);
  if (!known && (resting || key !== ' ')) restUntil = performance.now() + restFor;
  if (resting) tell(document.head, 'You are typing outside a field, so these keys do nothing.');
  return resting;
}

/** @param {number} step */
function move(step) {
  const rows = every('main [data-row]').filter((row) => row.checkVisibility());
  const at = rows.findIndex((row) => row.contains(document.activeElement) || (row === marked && !document.activeElement?.closest('[data-row]')));
  rows[Math.min(Math.max(at + step, 0), rows.length - 1)]?.focus();
}

/** @param {string} key */
function press(key) {
  const answers = ['a', 'r', 'b'].includes(key);
  const control = every('[data-key]', answers && marked ? marked : document).find(({dataset}) => dataset.key === key);
  // A dialog decides nothing yet, and must be there for the words that follow its key.
  if (!control || (answers && marked && marked.dataset.marked !== 'armed' && !control.dataset.open)) return false;
  const {top, bottom} = (marked ?? control).getBoundingClientRect();
  if (answers && (bottom < 0 || top > innerHeight)) marked?.scrollIntoView(); // nothing is answered unseen
  else if (isField(control)) control.focus();
  else control.click();
  return true;
}

document.addEventListener('keydown', (event) => {
  if (event.defaultPrevented) return;
  const {key, target} = event;
  const typing = isField(target) && target.type !== 'checkbox';
  if (isField(target) && key === 'Enter' && target.form) {
    // Enter would press the first button, which approves.
    if ('noEnter' in target.form.dataset) return event.preventDefault();
    if (event.ctrlKey || event.metaKey) return target.form.requestSubmit(every('button:not([type=button])', target.form)[0]);
  }
  if (document.querySelector('dialog[open]') || event.ctrlKey || event.metaKey || event.altKey) return;
  if (typing) {
    if (key === 'Escape') {
      event.preventDefault(); // it would empty a search field
      target.blur();
    }
    return;
  }
  if (isStray(key)) return;
  if (going) every('[data-go]').find(({dataset}) => dataset.go === key)?.click();
  else if (key === 'j' || key === 'k') move(key === 'j' ? 1 : -1);
  else if (!event.repeat && press(key)) event.preventDefault();
  going = !going && key === 'g';
});

document.addEventListener('focusin', ({target}) => {
  const item = target instanceof Element && target.closest('[data-item]');
  if (item instanceof HTMLElement) mark(item, true);
});
document.addEventListener('refreshing', noteSuccessors);
document.addEventListener('refreshed', keepMark);
keepMark();
// On a phone the navigation scrolls sideways.
for (const link of every('nav [aria-current=true]')) link.closest('ul, nav')?.scrollTo(link.offsetLeft - innerWidth / 2, 0);
