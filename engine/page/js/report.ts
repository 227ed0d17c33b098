// Tells C++ of something that happens between its calls. The session's next reply passes it on.

/** Chromium puts this into our world alone. */
declare const reportToServer: (json: string) => void;

export function report(news: { stoppedSubmission: true } | { changedField: string; was?: string; now?: string }): void {
  reportToServer(JSON.stringify(news));
}
