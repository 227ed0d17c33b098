// Short waits for the page to move on. C++ keeps the deadlines.

/** Unlike a timer, this also fires in a sandboxed frame. */
function atTheLatest(limitMs: number, finish: () => void): void {
  AbortSignal.timeout(limitMs).addEventListener("abort", finish);
}

/** Resolves once the timers that are due have run. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    setTimeout(resolve);
    atTheLatest(30, resolve);
  });
}

/** Resolves at the document's next mutation, or after `limitMs`. */
export function nextChange(limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(finish);
    const timer = setTimeout(finish, limitMs);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}

/** Resolves once the page has run the tasks and drawn the frame that it has waiting, if any. */
export function nextIdle(limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    // After input, Chromium may start no idle period until it has made another frame.
    const nudge = setInterval(() => requestAnimationFrame(() => {}), 20);
    const finish = (): void => {
      clearInterval(nudge);
      resolve();
    };
    requestIdleCallback(finish, { timeout: limitMs });
  });
}

/** Resolves once a frame has been made and the observers that it triggers have been told. */
export function nextFrame(limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    atTheLatest(limitMs, resolve);
    requestAnimationFrame(() => setTimeout(resolve));
  });
}
