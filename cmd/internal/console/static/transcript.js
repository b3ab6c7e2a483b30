// @ts-check
// A conversation keeps its reader's place while messages arrive, and says how many have.
'use strict';

/** @type {{top: number, message: Element} | undefined} The first message in view, unless the reader is at the end. */
let readingPlace;
/** @type {Element | undefined} The newest message that was there when the reader was last at the end. */
let lastRead;

function transcript() {
  return document.querySelector('.transcript');
}

function messagesShown() {
  return [...document.querySelectorAll('.transcript .message')];
}

/** The transcript is laid out from its end, where scrollTop is zero. */
function readsOlder() {
  return (transcript()?.scrollTop ?? 0) < -24;
}

/**
 * Asks the server for every message that is on the page, so that new ones push none out from under the reader.
 * @param {string} address
 */
function keepingPlace(address) {
  const kept = new URL(address);
  if (readsOlder()) kept.searchParams.set('from', messagesShown()[0]?.id ?? '');
  return kept.href;
}

function showUnread() {
  const messages = messagesShown();
  if (!readsOlder() || !lastRead?.isConnected) lastRead = messages.at(-1);
  const sign = document.getElementById('unread');
  if (!sign) return;
  const count = lastRead ? messages.length - 1 - messages.indexOf(lastRead) : 0;
  sign.hidden = count === 0;
  sign.textContent = `${count} new ${count === 1 ? 'message' : 'messages'} ↓`;
}

function scrollToNewest() {
  transcript()?.scrollTo(0, 0);
  showUnread();
}

document.addEventListener('refreshing', () => {
  const edge = transcript()?.getBoundingClientRect().top ?? 0;
  const message = readsOlder() && messagesShown().find((one) => one.getBoundingClientRect().bottom > edge);
  readingPlace = message ? {message, top: message.getBoundingClientRect().top} : undefined;
});

document.addEventListener('refreshed', () => {
  if (readingPlace?.message.isConnected) transcript()?.scrollBy(0, readingPlace.message.getBoundingClientRect().top - readingPlace.top);
  showUnread();
});

document.addEventListener('scroll', ({target}) => target === transcript() && showUnread(), true);

document.addEventListener('click', ({target}) => {
  if (target instanceof Element && target.id === 'unread') scrollToNewest();
});

// One's own message is shown, wherever one was reading.
document.addEventListener('sent', ({target}) => {
  if (!(target instanceof Element) || !target.matches('.chat .composer')) return;
  const newest = document.getElementById('newest');
  if (newest instanceof HTMLAnchorElement) history.replaceState(null, '', newest.href);
  scrollToNewest();
});

document.querySelector('.transcript .message[aria-current=true]')?.scrollIntoView({block: 'center'});
showUnread();
