/** Carries text that a page copies from its own world to ours. */
export const COPY_EVENT = "browserd-copy";
