// @ts-check
// Notes when the visitor last left, so that the first page can say what has happened since.
'use strict';

/** A pause of this many seconds counts as having been away. */
const awayAfter = 30 * 60;

function notePresence() {
  if (document.hidden) return;
  const now = Math.floor(Date.now() / 1000);
  const seen = Number(localStorage.getItem('seen'));
  localStorage.setItem('seen', String(now));
  if (!seen || now - seen < awayAfter) return;
  document.cookie = `wardroom_away=${seen}; path=/w/; max-age=31536000; samesite=strict`;
  if (document.getElementById('digest')) refresh();
}

// A page that is merely open says nothing of whether anybody reads it.
if (base) {
  notePresence();
  for (const sign of ['visibilitychange', 'keydown', 'pointerdown', 'wheel']) document.addEventListener(sign, notePresence, {passive: true});
}
