// @ts-check
// Forms and buttons call the method or tool that their data-call names.
//
//   data-args     fixed arguments, as JSON
//   data-changes  send only the fields that were edited
//   data-confirm  ask this first
//   data-then     go to this page afterwards; {key} comes from the result
//
// On a field: data-list splits it into a list, data-each adds it to one, and
// data-needs leaves it out unless that checkbox is ticked.
'use strict';

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, unknown>}
 */
function valuesOf(form) {
  /** @type {Record<string, any>} */
  const values = {};
  for (const field of form.querySelectorAll('[name]')) {
    if (!isField(field) || ('changes' in form.dataset && !edited(field))) continue;
    const {name, value, dataset} = field;
    if (dataset.needs && !values[dataset.needs]) continue;
    if (field instanceof HTMLInputElement && field.type === 'checkbox') values[name] = field.checked;
    else if ('each' in dataset) (values[name] ??= []).push(value);
    else if ('list' in dataset) values[name] = value.split(field instanceof HTMLTextAreaElement ? '\n' : ',').map((item) => item.trim()).filter(Boolean);
    else values[name] = value;
  }
  return values;
}

/**
 * @param {HTMLElement} source
 * @param {Record<string, unknown>} values
 */
async function call(source, values) {
  const {call: name, args, confirm: question, then} = source.dataset;
  if (source.ariaBusy || (question && !confirm(question))) return;
  source.ariaBusy = 'true';
  tell(source, '');
  try {
    const {result, dialog} = await post(`${base}/call/${name}`, {...JSON.parse(args ?? '{}'), ...values});
    if (then) return location.assign(base + '/' + then.replace(/{(\w+)}/g, (_, key) => encodeURIComponent(result[key])));
    if (source instanceof HTMLFormElement) source.reset();
    delete source.dataset.edited;
    source.closest('dialog')?.close();
    const outcome = document.getElementById('outcome');
    if (dialog && outcome instanceof HTMLDialogElement) {
      outcome.innerHTML = dialog; // rendered, and so escaped, by the server
      outcome.showModal();
    }
    if (name === 'space.post' && result.warnings?.length) tell(source, result.warnings.join(' '));
    await refresh();
  } catch (error) {
    tell(source, /** @type {Error} */ (error).message);
  } finally {
    source.ariaBusy = null;
  }
}

document.addEventListener('submit', (event) => {
  const {target: form, submitter} = event;
  if (!(form instanceof HTMLFormElement) || !form.dataset.call) return;
  event.preventDefault();
  const choice = submitter instanceof HTMLButtonElement && submitter.name ? {[submitter.name]: submitter.value} : {};
  call(form, {...valuesOf(form), ...choice});
});

document.addEventListener('change', ({target}) => {
  if (!isField(target) || !target.form) return;
  if ('auto' in target.form.dataset) {
    if (target === document.activeElement) sessionStorage.filter = target.name;
    target.form.requestSubmit();
  } else target.form.dataset.edited = '';
});

// A filter loads a new page, in which the keyboard should be where it was.
if (sessionStorage.filter) /** @type {Field | null} */ (document.querySelector(`[data-auto] [name="${sessionStorage.filter}"]`))?.focus();
delete sessionStorage.filter;

// An abandoned edit must not come back over what others have written since.
document.addEventListener('close', ({target}) => {
  if (!(target instanceof HTMLDialogElement)) return;
  target.querySelector('form')?.reset();
  target.querySelector('output')?.replaceChildren();
  refresh();
}, true);

document.addEventListener('click', (event) => {
  const {target} = event;
  if (target instanceof HTMLImageElement && target.dataset.display) return clickOnRig(target, event);
  const button = target instanceof Element && target.closest('button');
  if (!button) return;
  const {call: name, open, close, copy} = button.dataset;
  if (name) call(button, {});
  if (open) /** @type {HTMLDialogElement} */ (document.getElementById(open)).showModal();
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
