// @ts-check
// Forms and buttons call the method or tool that their data-call names.
//
//   data-args     fixed arguments, as JSON
//   data-changes  send only the fields that were edited, and none that another has changed meanwhile
//   data-edits    the same, for a form that edits a record; "expected" has the server check it too
//   data-confirm  ask this first
//   data-then     go to this page afterwards; {key} comes from the result
//
// On a field: data-list splits it into a list, data-each adds it to one, data-set sends
// add_NAME and remove_NAME, and data-needs leaves it out unless that checkbox is ticked.
'use strict';

/**
 * @param {Field} field
 * @param {string} text
 */
function listIn(field, text) {
  return text.split(field instanceof HTMLTextAreaElement ? '\n' : ',').map((item) => item.trim()).filter(Boolean);
}

/** @param {HTMLFormElement} form */
function sendsChanges(form) {
  return 'changes' in form.dataset || 'edits' in form.dataset;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, unknown>}
 */
function valuesOf(form) {
  /** @type {Record<string, any>} */
  const values = {};
  for (const field of fieldsOf(form)) {
    if (sendsChanges(form) && !edited(field)) continue;
    const {name, value, dataset} = field;
    if (dataset.needs && !values[dataset.needs]) continue;
    if ('set' in dataset) {
      const [before, now] = [listIn(field, baseOf(field)), listIn(field, value)];
      values[`add_${name}`] = now.filter((item) => !before.includes(item));
      values[`remove_${name}`] = before.filter((item) => !now.includes(item));
      continue;
    }
    if (form.dataset.edits === 'expected') (values.expected ??= {})[name] = baseOf(field);
    if (field instanceof HTMLInputElement && field.type === 'checkbox') values[name] = field.checked;
    else if ('each' in dataset) (values[name] ??= []).push(value);
    else if ('list' in dataset) values[name] = listIn(field, value);
    else values[name] = value;
  }
  return values;
}

/**
 * A call that was sent, with what its form's fields held then.
 * @typedef {{key: string, body: Record<string, unknown>, texts: string[]}} Attempt
 */

/** @type {WeakMap<HTMLElement, Attempt>} The calls that may or may not have happened. */
const unanswered = new WeakMap();

/**
 * @param {HTMLElement} source
 * @param {Record<string, unknown>} [extra] Arguments beside those of the form's fields.
 */
async function call(source, extra = {}) {
  if (source.ariaBusy || (source.dataset.confirm && !confirm(source.dataset.confirm))) return;
  source.ariaBusy = 'true';
  tell(source);
  try {
    if (source instanceof HTMLFormElement && sendsChanges(source)) await sendChanges(source, extra);
    else await send(source, extra);
  } catch (error) {
    tell(source, /** @type {Error} */ (error).message);
  } finally {
    source.ariaBusy = null;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} extra
 */
async function sendChanges(form, extra) {
  const edits = 'edits' in form.dataset;
  if (edits && !fieldsOf(form).some(edited)) return form.closest('dialog')?.close();
  for (let tries = 3; ; tries--) {
    const twin = await twinOf(form);
    if (!twin && form.dataset.edits === '') throw new Failure('Nothing was saved: the server did not show what this would replace. Your text is kept.');
    if (twin && showClashes(form, twin)) return;
    if (twin && edits) form.dataset.args = twin.dataset.args;
    try {
      return await send(form, extra);
    } catch (error) {
      // Someone wrote between the look and the call, so look again.
      if (/** @type {Failure} */ (error).code !== 'version_conflict' || tries === 1) throw error;
    }
  }
}

/**
 * @param {HTMLElement} source
 * @param {Record<string, unknown>} extra
 */
async function send(source, extra) {
  const form = source instanceof HTMLFormElement ? source : undefined;
  const fields = form ? fieldsOf(form) : [];
  const body = {...JSON.parse(source.dataset.args ?? '{}'), ...form && valuesOf(form), ...extra};
  const earlier = unanswered.get(source);
  if (earlier && JSON.stringify(earlier.body) === JSON.stringify(body)) return deliver(source, earlier);
  // The person has typed on after a message that may have arrived. That one goes again by itself.
  if (earlier && form?.matches('.composer') && fields.every((field, i) => textOf(field).startsWith(earlier.texts[i]))) {
    await deliver(source, earlier);
    return fields.some((field) => isText(field) && field.value.trim()) ? send(source, extra) : undefined;
  }
  // Only a call that makes something needs a key.
  const makes = !('edits' in source.dataset) && (source.dataset.then || fields.some((field) => isText(field) && edited(field)));
  const key = makes ? crypto.getRandomValues(new Uint32Array(4)).join('-') : '';
  return deliver(source, {key, body, texts: fields.map(textOf)});
}

/**
 * @param {HTMLElement} source
 * @param {Attempt} attempt
 */
async function deliver(source, attempt) {
  const {call: name, then} = source.dataset;
  if (attempt.key) unanswered.set(source, attempt);
  const {result, dialog} = await post(`${base}/call/${name}`, attempt.body, attempt.key).catch((/** @type {Failure} */ error) => {
    if (error.code && error.code !== 'rate_limited' && error.code !== 'unauthenticated') unanswered.delete(source);
    throw error;
  });
  unanswered.delete(source);
  if (source instanceof HTMLFormElement) settle(source, attempt.texts);
  if (then) return location.assign(base + '/' + then.replace(/{(\w+)}/g, (_, key) => encodeURIComponent(result[key])));
  source.closest('dialog')?.close();
  const outcome = document.getElementById('outcome');
  if (dialog && outcome instanceof HTMLDialogElement) {
    outcome.innerHTML = dialog; // rendered, and so escaped, by the server
    outcome.showModal();
  }
  if (source.matches('.composer')) tell(source, ...hintsAfter(source, attempt.texts.join('\n'), result.warnings ?? []));
  source.dispatchEvent(new Event('sent', {bubbles: true}));
  await refresh();
}

/**
 * Takes what was sent out of a form, and leaves what has been typed since.
 * @param {HTMLFormElement} form
 * @param {string[]} texts
 */
function settle(form, texts) {
  fieldsOf(form).slice(0, texts.length).forEach((field, i) => {
    if ('edits' in form.dataset) setBase(field, texts[i]);
    else if (textOf(field) === texts[i]) setText(field, baseOf(field));
    else if (field instanceof HTMLTextAreaElement && field.value.startsWith(texts[i])) field.setRangeText('', 0, texts[i].length, 'preserve');
    else if (isText(field) && field.value.startsWith(texts[i])) field.value = field.value.slice(texts[i].length);
  });
  noteEdits(form);
}

/** @type {WeakSet<HTMLFormElement>} The composers whose next message waits for the last to be answered. */
const queued = new WeakSet();

document.addEventListener('submit', async (event) => {
  const {target: form, submitter} = event;
  if (!(form instanceof HTMLFormElement) || !form.dataset.call) return;
  event.preventDefault();
  if (form.ariaBusy) return void (form.matches('.composer') && queued.add(form));
  const choice = submitter instanceof HTMLButtonElement && submitter.name ? {[submitter.name]: submitter.value} : {};
  await call(form, choice);
  if (queued.delete(form) && !unanswered.has(form) && fieldsOf(form).some((field) => isText(field) && field.value.trim())) form.requestSubmit(submitter);
});

document.addEventListener('click', (event) => {
  const {target} = event;
  if (target instanceof HTMLImageElement && target.dataset.display) return clickOnRig(target, event);
  const button = target instanceof Element && target.closest('button');
  if (!button) return;
  const {call: name, open, close, copy} = button.dataset;
  if (name) call(button);
  if (open) openDialog(/** @type {HTMLDialogElement} */ (document.getElementById(open)));
  if (close !== undefined) button.closest('dialog')?.close();
  if (copy !== undefined && button.previousElementSibling) {
    getSelection()?.selectAllChildren(button.previousElementSibling);
    navigator.clipboard?.writeText(button.previousElementSibling.textContent ?? '').then(() => { button.textContent = 'Copied'; });
  }
});

/**
 * @param {HTMLImageElement} screen
 * @param {MouseEvent} event
 */
function clickOnRig(screen, event) {
  const form = document.getElementById('point');
  if (!form) return;
  const scale = parseInt(screen.dataset.display ?? '') / screen.clientWidth;
  call(form, {action: form.querySelector('button')?.value, coordinate: [event.offsetX, event.offsetY].map((n) => Math.round(n * scale))});
}
