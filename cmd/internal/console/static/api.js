// @ts-check
// Signing in and out, and requests that change something.
'use strict';

/** The path under which this workspace's pages lie. A page without it is signed out. */
const base = document.body.dataset.base;

/** Stands for the key where a request can have no headers: in a picture's or a stream's address. */
const pass = document.body.dataset.pass;

/** Every request needs the session's key. Unlike the cookie, it is kept from the host's other ports. */
function keyHeader() {
  return {'X-Console-Key': localStorage.getItem('key') ?? 'none'};
}

/** A request that failed. Without a code, nobody knows whether the server carried it out. */
class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [code]
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {Record<string, unknown>} body
 * @param {string} [attempt] Makes a repeat of the request do nothing more.
 * @returns {Promise<any>}
 */
async function post(path, body, attempt) {
  const headers = {'Content-Type': 'application/json', ...keyHeader(), ...attempt && {'Idempotency-Key': attempt}};
  const lost = () => {
    throw new Failure(`No answer came, so this may or may not have happened.${attempt ? ' Send it again: it will not happen twice.' : ''}`);
  };
  const response = await fetch(path, {method: 'POST', headers, body: JSON.stringify(body)}).catch(lost);
  const reply = await response.json().catch(lost);
  if (response.ok) return reply;
  const [, code, message] = /^(?:(\w+): )?(.*)/s.exec(reply.error?.message ?? `The server answered ${response.status}.`) ?? [];
  throw new Failure(message, response.status < 500 ? code : undefined);
}

/**
 * @param {string | URL} address
 * @returns {Promise<{response: Response, page: Document}>}
 */
async function fetchPage(address) {
  const response = await fetch(address, {headers: keyHeader()});
  return {response, page: new DOMParser().parseFromString(await response.text(), 'text/html')};
}

/**
 * Makes an element whose text stays text.
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} act
 */
function action(label, act) {
  const button = Object.assign(element('button', '', label), {type: 'button'});
  button.addEventListener('click', act);
  return button;
}

let noticeTimer = 0;

/**
 * Shows a message in a form's own place for it, or else at the foot of the window.
 * @param {Element} near
 * @param {...(string | Node)} message
 */
function tell(near, ...message) {
  const place = (near.isConnected && near.querySelector('output')) || document.getElementById('notice');
  if (!place) return;
  place.replaceChildren(...message);
  if (place.id === 'notice') {
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => { place.textContent = ''; }, 8000);
  }
}

/** The page that sent the visitor to sign in, if it is one of ours. */
function nextPage() {
  const next = new URLSearchParams(location.search).get('next') ?? '';
  return /^\/(w|oauth)\//.test(next) ? next : '/';
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} claim
 * @param {string} [workspace]
 */
async function signIn(form, claim, workspace) {
  try {
    localStorage.setItem('key', (await post('/signin', claim)).key);
    location.replace(workspace ? `/w/${encodeURIComponent(workspace)}/inbox` : nextPage());
  } catch (error) {
    tell(form, /** @type {Error} */ (error).message);
  }
}

const signInForm = document.getElementById('signin');
if (signInForm instanceof HTMLFormElement) {
  signInForm.addEventListener('submit', (event) => {
    event.preventDefault();
    signIn(signInForm, {token: new FormData(signInForm).get('token')});
  });
  const redeem = () => {
    const [, invited, code, workspace] = /^#(invitation=)?([A-Z2-7]{26})(?:\/(.*))?$/.exec(location.hash) ?? [];
    if (!code) return;
    history.replaceState(null, '', location.pathname + location.search);
    signIn(signInForm, invited ? {invitation: code} : {code}, workspace);
  };
  addEventListener('hashchange', redeem);
  redeem();
  // A link that is followed in another tab signs this one in too.
  addEventListener('storage', ({key, newValue}) => {
    if (key === 'key' && newValue) location.replace(nextPage());
  });
}

const consentForm = document.getElementById('consent');
if (consentForm instanceof HTMLFormElement) {
  consentForm.addEventListener('submit', async (event) => {
    event.preventDefault();
    const [workspace_id, agent_id] = String(new FormData(consentForm).get('agent') ?? '').split('/');
    const allow = event.submitter instanceof HTMLButtonElement && event.submitter.value === 'allow';
    try {
      location.replace((await post(location.pathname + location.search, {allow, workspace_id, agent_id})).redirect);
    } catch (error) {
      tell(consentForm, /** @type {Error} */ (error).message);
    }
  });
}

document.addEventListener('click', async ({target}) => {
  if (target instanceof Element && target.id === 'signout') {
    await post('/signout', {});
    localStorage.removeItem('key');
    forgetDrafts();
    location.assign('/signin');
  }
});
