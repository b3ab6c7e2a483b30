// @ts-check
// A clash: someone else has changed a field that the person has edited too.
'use strict';

/**
 * Returns a form as the server would give it now, if it can.
 * @param {HTMLFormElement} form
 */
async function twinOf(form) {
  const fetched = await fetchPage(location.href).catch(() => undefined);
  return fetched && callingForms(fetched.page).find((twin) => identityOf(twin) === identityOf(form));
}

/**
 * Shows each clash, after which the next Save stands on the other's version.
 * @param {HTMLFormElement} form
 * @param {HTMLFormElement} twin
 * @returns {boolean} Whether there is one.
 */
function showClashes(form, twin) {
  const clashes = fieldsOf(form).flatMap((field) => {
    const other = fieldsOf(twin).find(({name}) => name === field.name);
    if (!other || !edited(field) || 'set' in field.dataset || 'each' in field.dataset) return [];
    return baseOf(other) === baseOf(field) || baseOf(other) === textOf(field) ? [] : [clash(field, other)];
  });
  if (!clashes.length) return false;
  noteEdits(form);
  tell(form, ...clashes);
  return true;
}

/**
 * @param {Field} field
 * @param {Field} other
 */
function clash(field, other) {
  const [original, mine, theirs] = [baseOf(field), textOf(field), baseOf(other)];
  const label = (field.ariaLabel ?? field.labels?.[0]?.firstChild?.textContent ?? field.name).toLowerCase();
  /** @param {Field} of */
  const shown = (of) => (of instanceof HTMLSelectElement ? of.selectedOptions[0]?.text : textOf(of)) || '(empty)';
  /** @param {string} text */
  const use = (text) => () => {
    setText(field, text);
    if (field.form) noteEdits(field.form);
    field.focus();
  };
  /**
   * @param {string} whose
   * @param {Field} of
   * @param {string} text
   */
  const version = (whose, of, text) => element('span', 'version',
    element('span', 'line', element('b', '', whose), action(`Use ${whose.toLowerCase()}`, use(text))),
    Object.assign(element('span', 'text', shown(of)), {tabIndex: 0}));
  const versions = element('span', 'versions', version('Theirs', other, theirs), version('Yours', field, mine));
  const box = element('span', 'clash', element('b', '', `Nothing was saved: someone else changed the ${label} while you were editing.`));
  setBase(field, theirs);
  if (field instanceof HTMLTextAreaElement) {
    const {text, overlaps} = mergeTexts(original, mine, theirs);
    field.value = text;
    box.append(element('span', '', 'The text above now has both sets of changes. ',
      overlaps ? 'Where you both changed the same lines, theirs come first. ' : '', 'Check it, then save again. ', action('Use the merge', use(text))));
  } else box.append(element('span', '', 'Save again to replace theirs with yours.'));
  box.append(versions);
  return box;
}
