/** The MiniWoB++ types that are run unless others are named: those that the scripted solver has rules for. */
export const DEFAULT_TASK_TYPES: string[] = `
  choose-list click-button click-button-sequence click-checkboxes click-checkboxes-transfer
  click-collapsible click-collapsible-2 click-dialog click-dialog-2 click-link click-option click-scroll-list click-tab
  click-tab-2 click-test click-test-2 click-widget copy-paste copy-paste-2 enter-date enter-password enter-text
  enter-text-2 enter-text-dynamic enter-time find-word focus-text focus-text-2 guess-number login-user multi-orderings
  read-table read-table-2 scroll-text search-engine simple-algebra simple-arithmetic use-autocomplete use-spinner`
  .trim()
  .split(/\s+/);
