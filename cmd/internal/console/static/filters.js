// @ts-check
// Filters and "Show more". Both change the address, and the page follows it in place.
// A form with data-auto filters as soon as a field changes, and keeps the address's other filters.
'use strict';

/** The parameters that say how far a list has been read, which a new filter starts anew. */
const pagingParameters = ['cursor', 'show', 'through', 'from', 'at'];

let latestVisit = 0;
let searchTimer = 0;
/** The field whose typing made the newest entry of the history. Further letters replace that entry. */
let typedIn = '';

/**
 * Goes to another address of this page. If the server refuses it, the page stays and says why.
 * @param {URL} address
 * @param {Element} source
 * @param {'push' | 'replace' | 'load'} how
 */
async function visit(address, source, how) {
  const mine = ++latestVisit;
  const fetched = await fetchPage(address).catch(() => undefined);
  if (mine !== latestVisit) return;
  if (!fetched) return tell(source, 'The server does not answer.');
  if (!fetched.response.ok) return tell(source, problemOn(fetched.page));
  if (how === 'load' || fetched.response.redirected) return location.assign(address);
  if (address.href !== location.href) history[how === 'push' ? 'pushState' : 'replaceState'](null, '', address);
  tell(source);
  show(fetched.page, false);
  refresh(); // a change during the fetch was shown for the last address only
}

/**
 * @param {HTMLFormElement} form
 * @param {string} typing The name of the field that is being typed in, if any.
 * @param {HTMLElement | null} [submitter]
 */
function filter(form, typing, submitter) {
  clearTimeout(searchTimer);
  const auto = 'auto' in form.dataset;
  const address = new URL(form.getAttribute('action') ?? location.pathname + (auto ? location.search : ''), location.href);
  for (const name of [...pagingParameters, ...fieldsOf(form).map((field) => field.name)]) address.searchParams.delete(name);
  for (const [name, value] of new FormData(form, submitter)) if (value) address.searchParams.append(name, String(value));
  const goesOn = typing && typing === typedIn;
  typedIn = typing;
  visit(address, form, !auto || document.querySelector('[data-still]') ? 'load' : goesOn ? 'replace' : 'push');
}

document.addEventListener('submit', (event) => {
  const {target: form, submitter} = event;
  if (!(form instanceof HTMLFormElement) || form.dataset.call || form.getAttribute('method')) return;
  event.preventDefault();
  filter(form, typedIn, submitter);
});

document.addEventListener('change', ({target}) => {
  if (isField(target) && target.type !== 'search' && target.form?.matches('[data-auto]')) filter(target.form, '');
});

document.addEventListener('input', ({target}) => {
  const form = isField(target) && target.type === 'search' && target.form;
  if (!form || !form.matches('[data-auto]')) return;
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => filter(form, target.name), 120);
});

document.addEventListener('click', (event) => {
  const link = event.target instanceof Element && event.target.closest('a[data-grows]');
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(new URL(link.href), link, document.querySelector('[data-still]') ? 'load' : 'replace');
});

/** The address says what the filters are, whatever the browser remembers of their fields. */
function resetFilters() {
  for (const form of document.forms) if ('auto' in form.dataset) form.reset();
}

addEventListener('pageshow', resetFilters);
addEventListener('popstate', async () => {
  latestVisit++;
  clearTimeout(searchTimer);
  typedIn = '';
  resetFilters();
  await refresh();
  resetFilters();
});
