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

/**
 * @param {string} path
 * @param {Record<string, unknown>} body
 * @returns {Promise<any>}
 */
async function post(path, body) {
  const headers = {'Content-Type': 'application/json', ...keyHeader()};
  const response = await fetch(path, {method: 'POST', headers, body: JSON.stringify(body)}).catch(() => {
    throw new Error('The server does not answer, so this may or may not have happened.');
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Error(reply.error?.message.replace(/^\w+: /, '') ?? `The server answered ${response.status}.`);
  }
  return reply;
}

let noticeTimer = 0;

/**
 * Shows a message in a form's own place for it, or else at the foot of the window.
 * @param {Element} near
 * @param {string} message
 */
function tell(near, message) {
  const place = (near.isConnected && near.querySelector('output')) || document.getElementById('notice');
  if (!place) return;
  place.textContent = message;
  if (place.id === 'notice') {
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => { place.textContent = ''; }, 8000);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} claim
 * @param {string} [workspace]
 */
async function signIn(form, claim, workspace) {
  try {
    localStorage.setItem('key', (await post('/signin', claim)).key);
    location.replace(workspace ? `/w/${encodeURIComponent(workspace)}/inbox` : '/');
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
}

document.addEventListener('click', async ({target}) => {
  if (target instanceof Element && target.id === 'signout') {
    await post('/signout', {});
    localStorage.removeItem('key');
    location.assign('/signin');
  }
});
