// Stops forms from being submitted, so that they can be held for approval.
import { isConnected } from "./native";

let guard: AbortController | undefined;
let stopped: { form: HTMLFormElement; resume: () => void } | undefined;

/** Outlasts the input that asked for it, since a page may submit after a timer or a request. */
export function guardSubmissions(onStop: () => void): void {
  allowSubmissions();
  guard = new AbortController();
  const { signal } = guard;
  const stop = (event: Event, form: HTMLFormElement, resume: () => void): void => {
    event.preventDefault();
    event.stopImmediatePropagation();
    stopped = { form, resume };
    onStop();
  };
  const onSubmit = (event: Event): void => {
    const form = event.target as HTMLFormElement;
    stop(event, form, () => HTMLFormElement.prototype.requestSubmit.call(form, (event as SubmitEvent).submitter));
  };
  addEventListener("submit", onSubmit, { capture: true, signal });
  // `form.submit()` fires no submit event, and one inside a shadow root does not reach the window.
  const onNavigate = (event: NavigateEvent): void => {
    const source = event.sourceElement;
    const form = source instanceof HTMLFormElement ? source : (source as HTMLButtonElement | null)?.form;
    if (form) stop(event, form, () => HTMLFormElement.prototype.submit.call(form));
  };
  navigation.addEventListener("navigate", onNavigate, { signal });
}

export function allowSubmissions(): void {
  guard?.abort();
  guard = undefined;
}

/** The form whose submission was last stopped, if it is still there. */
export function stoppedForm(): Element | null {
  return stopped && isConnected(stopped.form) ? stopped.form : null;
}

export function resumeSubmission(): void {
  allowSubmissions();
  stopped?.resume();
  stopped = undefined;
}
