// Runs first in the page's own world on a browser that is not ours. It keeps the built-ins that it needs, since the page
// may replace them.
const { apply } = Reflect;
const { preventDefault, stopImmediatePropagation } = Event.prototype;
const buttonOf = Object.getOwnPropertyDescriptor(MouseEvent.prototype, "button")?.get as () => number;
const revoke = URL.revokeObjectURL;
const later = setTimeout;

// The protocol can neither see nor stop where WebRTC connects. Workers never have it, so a page cannot get it back.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(globalThis, name);

// Pages revoke a blob's URL as soon as they have begun to download it, which is before we can have fetched it.
URL.revokeObjectURL = (url: string): void => {
  later(() => revoke(url), 10_000);
};

// On Linux, letting go of the middle button pastes what was last selected anywhere in the browser, by any session.
let middleClicking = false;

function noteRelease(event: MouseEvent): void {
  if (!event.isTrusted || apply(buttonOf, event, []) !== 1) return;
  middleClicking = true;
  // The page can cancel a timer, but that only leaves pasting off.
  later(() => {
    middleClicking = false;
  });
}

function stopPaste(event: Event): void {
  if (!middleClicking || !event.isTrusted) return;
  apply(stopImmediatePropagation, event, []);
  apply(preventDefault, event, []);
}

addEventListener("pointerup", noteRelease, true);
addEventListener("mouseup", noteRelease, true);
addEventListener("paste", stopPaste, true);

export {};
