// @ts-check
// Removing a secret, dropping it from open pages, and marking where it was.
'use strict';

function redactionCount() {
  return document.getElementById('sections')?.dataset.redactions;
}

const redactionsAtLoad = redactionCount();
const redactForm = document.getElementById('redact');

/** Highlights each marker without touching the page's elements. */
function markRedacted() {
  if (!Number(redactionCount())) return;
  const marks = new Highlight();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node; node = texts.nextNode()) {
    for (const {0: marker, index} of node.nodeValue?.matchAll(/\[redacted\]\**/g) ?? []) {
      marks.add(new StaticRange({startContainer: node, startOffset: index, endContainer: node, endOffset: index + marker.length}));
    }
  }
  CSS.highlights.set('redacted', marks);
}

// A refresh leaves alone a run's log, an open dialog and a page of the past, so only loading anew drops the text from all.
document.addEventListener('refreshed', () => {
  if (redactionCount() !== redactionsAtLoad && !redactForm) location.reload();
  else markRedacted();
});
markRedacted();

/**
 * The form's fields have no names, so that no draft of the secret is kept.
 * @param {HTMLFormElement} form
 */
function offerRedaction(form) {
  const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  const [found, remove] = [field('found'), field('remove')];
  const request = () => ({text: field('secret').value, reason: field('why').value, ...(field('everywhere')?.checked ? {workspace_id: ''} : {})});
  const send = async (/** @type {boolean} */ preview) => {
    const sent = request();
    remove.hidden = true;
    form.ariaBusy = 'true';
    tell(form, '');
    try {
      const {result, dialog} = await post(`${base}/call/secret.redact`, {...sent, dry_run: preview});
      if (preview && JSON.stringify(sent) !== JSON.stringify(request())) return;
      found.innerHTML = dialog; // rendered, and so escaped, by the server
      remove.hidden = !preview || !(result.events || result.blobs || result.run_logs);
      if (!preview) form.reset();
    } catch (error) {
      tell(form, /** @type {Error} */ (error).message);
    } finally {
      form.ariaBusy = null;
    }
  };
  form.addEventListener('submit', (event) => { event.preventDefault(); send(true); });
  // Only what was previewed can be removed.
  form.addEventListener('input', () => { remove.hidden = true; found.replaceChildren(); });
  remove.addEventListener('click', () => send(false));
}

if (redactForm instanceof HTMLFormElement) offerRedaction(redactForm);
