// @ts-check
// Keeping the page up to date.
'use strict';

let lastRefresh = Promise.resolve();
/** @type {Promise<void> | undefined} */
let nextRefresh;

/** Shows the page as it is after this call. Calls that come during a fetch are served by one more. */
function refresh() {
  return nextRefresh ??= lastRefresh = lastRefresh.then(() => {
    nextRefresh = undefined;
    return fetchAndShow().catch(() => {}); // the stream's next connection asks again
  });
}

async function fetchAndShow() {
  // A page of the past does not change, so only the counts of the inbox and of redactions are wanted.
  const still = document.querySelector('[data-still]') !== null;
  const counts = `${base}/audit/seal${document.querySelector('[data-spans-workspaces]') ? '?all=1' : ''}`;
  const address = keepingPlace(location.href);
  const {response, page} = await fetchPage(still ? counts : address);
  if (response.redirected) return location.assign(response.url);
  if (response.status >= 500 || response.status === 429) return;
  // The visitor has moved on meanwhile, or has begun to read messages that this page may lack.
  if (address !== keepingPlace(location.href)) return void refresh();
  // Another tab has signed in anew, and this page's streams have lost their session.
  if (page.body.dataset.pass && page.body.dataset.pass !== pass) return location.reload();
  if (!response.ok && callingForms().some((form) => fieldsOf(form).some(edited))) return tell(document.head, problemOn(page));
  show(page, still);
}

/** @param {Document} page One that the server gave in place of the page that was asked for. */
function problemOn(page) {
  return page.querySelector('main .empty p')?.textContent ?? 'The server did not give this page.';
}

/**
 * @param {Document} fresh
 * @param {boolean} still
 */
function show(fresh, still) {
  document.dispatchEvent(new Event('refreshing'));
  const count = /^(\(\d+\+?\) )?/;
  document.title = still ? document.title.replace(count, count.exec(fresh.title)?.[0] ?? '') : fresh.title;
  for (const id of still ? ['sections'] : ['sections', 'main']) {
    const [old, now] = [document.getElementById(id), fresh.getElementById(id)];
    if (old && now) morph(old, now);
  }
  document.dispatchEvent(new Event('refreshed'));
}

/**
 * One tab holds the stream and tells the others, because a browser opens only six connections to a host.
 */
function listen() {
  const tabs = new BroadcastChannel('live');
  let leading = false;
  /** @param {string} news */
  const hear = (news) => {
    document.body.dataset.link = news === 'lost' ? 'lost' : 'live';
    refresh();
  };
  /** @param {string} news */
  const spread = (news) => { tabs.postMessage(news); hear(news); };
  tabs.onmessage = ({data}) => {
    if (data !== 'hello') hear(data);
    else if (leading && document.body.dataset.link === 'live') tabs.postMessage('changed');
  };
  const connect = () => {
    leading = true;
    const stream = new EventSource(`/live?pass=${pass}`);
    stream.onmessage = () => spread('changed');
    stream.onerror = () => {
      spread('lost');
      if (stream.readyState === EventSource.CLOSED) setTimeout(connect, 2000);
    };
  };
  tabs.postMessage('hello');
  // Locks exist only on loopback and HTTPS.
  if (navigator.locks) navigator.locks.request('live', () => new Promise(connect));
  else connect();
}

/** Some things change without an event: ages, heartbeats, an index's progress. */
function poll() {
  const seconds = Number(document.querySelector('[data-poll]')?.getAttribute('data-poll') ?? 30);
  if (!document.hidden && performance.now() - lastShown > 1000 * seconds - 100) refresh();
  const screen = document.getElementById('screen');
  if (!document.hidden && screen instanceof HTMLImageElement && screen.complete) screen.src = `${screen.src.split('?')[0]}?pass=${pass}&at=${Date.now()}`;
}

/** @param {HTMLElement} log */
function follow(log) {
  const stream = new EventSource(`${log.dataset.follow}&pass=${pass}`);
  stream.onmessage = ({data}) => {
    const atEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 20;
    log.insertAdjacentHTML('beforeend', JSON.parse(data)); // rendered, and so escaped, by the server
    if (atEnd) log.scrollTop = log.scrollHeight;
  };
  stream.addEventListener('end', () => stream.close());
}

let lastShown = 0;
document.addEventListener('refreshed', () => { lastShown = performance.now(); });

if (base) {
  listen();
  setInterval(poll, 1000);
  const log = document.querySelector('[data-follow]');
  if (log instanceof HTMLElement) follow(log);
  // A search of the log that has found nothing so far goes on by itself.
  const further = document.querySelector('a[data-continue]');
  if (further instanceof HTMLAnchorElement) location.replace(further.href);
}
