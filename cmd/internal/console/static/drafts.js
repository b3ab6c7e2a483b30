// @ts-check
// Drafts. What a person has typed stays in the tab's storage until it is sent or discarded.
// A form or field with autocomplete="off" keeps none.
'use strict';

/** @typedef {{fields: {place: number, name: string, text: string, base: string}[], attempt?: Attempt}} Draft */

/** The calls whose arguments may be secrets: redactions, a bridge's environment, and typing into a rig. */
const secretCalls = /^(secret\.|event\.redact|bridge\.)|_use$/;

/** @type {WeakSet<HTMLFormElement>} */
const restored = new WeakSet();
let keepsDrafts = true;

/** @param {Document} [page] */
function callingForms(page = document) {
  return [...page.forms].filter((form) => form.dataset.call);
}

/**
 * Names a form in a way that outlasts a reload, and others' edits.
 * @param {HTMLFormElement} form
 */
function identityOf(form) {
  const fixed = {...JSON.parse(form.dataset.args ?? '{}'), expected_version: undefined};
  return JSON.stringify([location.pathname, form.closest('dialog')?.id, form.dataset.call, fixed]);
}

/** @param {HTMLFormElement} form */
function holdsSecrets(form) {
  return form.getAttribute('autocomplete') === 'off' || secretCalls.test(form.dataset.call ?? '') || form.querySelector('[type=password]') !== null;
}

/**
 * Brings a form's draft, and its mark of being edited, up to date.
 * @param {HTMLFormElement} form
 */
function noteEdits(form) {
  form.toggleAttribute('data-edited', fieldsOf(form).some(edited));
  if (!keepsDrafts || holdsSecrets(form)) return;
  // Outside a dialog, a choice that came back unannounced would pass for the record's own value.
  const fields = fieldsOf(form).flatMap((field, place) =>
    edited(field) && field.getAttribute('autocomplete') !== 'off' && (isText(field) || form.closest('dialog')) ?
      [{place, name: field.name, text: textOf(field), base: baseOf(field)}] : []);
  try {
    if (fields.length) sessionStorage.setItem(`draft ${identityOf(form)}`, JSON.stringify({fields, attempt: unanswered.get(form)}));
    else sessionStorage.removeItem(`draft ${identityOf(form)}`);
  } catch {
    tell(form, 'The browser has no room to keep this draft, so a reload would lose it.');
  }
}

function restoreDrafts() {
  for (const form of callingForms().filter((form) => !restored.has(form))) {
    restored.add(form);
    /** @type {Draft | null} */
    const draft = JSON.parse(sessionStorage.getItem(`draft ${identityOf(form)}`) ?? 'null');
    if (!draft) continue;
    const fields = fieldsOf(form);
    for (const {place, name, text, base} of draft.fields) {
      const field = fields[place]?.name === name ? fields[place] : fields.find((other) => other.name === name);
      if (!field || (field instanceof HTMLSelectElement && ![...field.options].some(({value}) => value === text))) continue;
      setBase(field, base);
      setText(field, text);
    }
    if (draft.attempt) unanswered.set(form, draft.attempt);
    noteEdits(form);
    if (sendsChanges(form) && !form.closest('dialog')) announceDraft(form);
  }
}

function forgetDrafts() {
  keepsDrafts = false;
  sessionStorage.clear();
}

/** @param {HTMLFormElement} form */
async function discardDraft(form) {
  form.reset();
  unanswered.delete(form);
  noteEdits(form);
  tell(form);
  fieldsOf(form)[0]?.focus();
  const twin = await twinOf(form);
  if (twin) morph(form, twin);
}

/**
 * Says that a form holds a draft, which could otherwise pass for what is saved.
 * @param {HTMLFormElement} form
 */
function announceDraft(form) {
  if (fieldsOf(form).some(edited)) tell(form, element('span', 'kept', 'This is your unsaved draft.', action('Discard it', () => discardDraft(form))));
}

/** @param {HTMLDialogElement} dialog */
function openDialog(dialog) {
  dialog.showModal();
  dialog.querySelectorAll('form').forEach(announceDraft);
}

for (const type of ['input', 'change']) {
  document.addEventListener(type, ({target}) => {
    if (isField(target) && target.form?.dataset.call) noteEdits(target.form);
  });
}

document.addEventListener('close', ({target}) => {
  if (!(target instanceof HTMLDialogElement) || target.open) return;
  const form = target.querySelector('form');
  if (form && holdsSecrets(form)) form.reset();
  target.querySelector('output')?.replaceChildren();
  refresh();
}, true);

// A call that is under way is part of the draft.
addEventListener('pagehide', () => callingForms().filter((form) => fieldsOf(form).some(edited)).forEach(noteEdits));
document.addEventListener('refreshed', () => {
  restoreDrafts();
  callingForms().filter((form) => 'edited' in form.dataset).forEach(noteEdits);
});
restoreDrafts();
