// The bundle for sessions that take commands.

import { aim } from "./aim";
import { bridgeTo, Refusal } from "./bridge";
import { copySelection, offerPaste } from "./clipboard";
import { documentRoot, suspectsClosedRoots } from "./content";
import { describe } from "./describe";
import { type Entry, insertText } from "./editing";
import { fetchFile, forgetFileParts, giveFiles, receiveFilePart } from "./files";
import { afterTyping, finish } from "./input_result";
import {
  boxOnScreen,
  describeAll,
  presenceOf,
  property,
  requireState,
  requireText,
  sameOriginUrl,
  storage,
} from "./inspect";
import { stopFollowing } from "./late_changes";
import { isFrame } from "./legibility";
import { type Locator, locateFirst, locateOne } from "./locate";
import { enterPassword, findLoginForm, loginAftermath } from "./login_form";
import { tagOf } from "./native";
import { annotate, legibleText, mask, removeOverlay, textsToMask } from "./overlay";
import { wipePasswords } from "./password_wipe";
import { unclickedElements } from "./pointer_watch";
import { throughFrame } from "./pointing";
import { reading } from "./reading";
import { elementOf, nextRef, setNextRef } from "./refs";
import { scroll, scrollIntoView } from "./scrolling";
import { noteListeners, snapshotOf } from "./snapshot";
import { keepCaretSteady } from "./steady_caret";
import { landing, type Subject, subjectOf } from "./subject";
import { resumeSubmission, stoppedForm } from "./submission_guard";
import { remember, rememberedElement, standAside, startWatch, stopWatch, takeCopied } from "./watch";

/** Refs are numbered across the session, so C++ says where to go on from and hears how far they got. */
function issuingRefs<Argument, Result>(work: (argument: Argument) => Result) {
  return (argument: Argument & { nextRef: number }): { result: Result; nextRef: number; closedHosts: boolean } => {
    setNextRef(argument.nextRef);
    const result = work(argument);
    return { result, nextRef: nextRef(), closedHosts: suspectsClosedRoots() };
  };
}

function snapshot({ locator, urls }: { locator?: Locator; urls: boolean }): unknown {
  const root = locator ? locateFirst(locator) : documentRoot();
  return root ? snapshotOf(root, { urls }) : [];
}

function rememberFrame({ locator }: { locator: Locator }): void {
  const element = locateOne(locator);
  if (!isFrame(tagOf(element))) throw new Refusal("not_a_frame", `${describe(element)} is not a frame`);
  if (element.matches("[loading=lazy]")) element.scrollIntoView({ block: "nearest", behavior: "instant" });
  remember(element);
}

function linkOf({ locator }: { locator: Locator }): Subject {
  const element = locateOne(locator);
  const subject = subjectOf(element);
  if (!subject.link) throw new Refusal("not_a_link", `${describe(element)} is not a link`);
  return subject;
}

keepCaretSteady();

exported = bridgeTo({
  ...reading,
  afterTyping,
  aim,
  annotate,
  copySelection,
  describeAll: issuingRefs(describeAll),
  elementOf,
  enterPassword,
  findLoginForm: issuingRefs(findLoginForm),
  finish,
  giveFiles: (headers: Parameters<typeof giveFiles>[1], chooser?: Element): void =>
    giveFiles(chooser ?? rememberedElement(), headers),
  insertText: (entry: Entry): void => {
    stopFollowing(rememberedElement());
    insertText(rememberedElement(), entry);
  },
  landing,
  loginAftermath,
  noteListeners: (_: unknown, ...nodes: Node[]): void => noteListeners(nodes.filter((node) => node instanceof Element)),
  offerPaste,
  presenceOf,
  property,
  receiveFilePart,
  fetchFile,
  rememberedElement,
  rememberFrame,
  removeOverlay,
  resumeSubmission,
  scroll,
  scrollIntoView,
  boxOnScreen,
  forgetFileParts,
  linkOf,
  requireState,
  requireText,
  sameOriginUrl,
  snapshot: issuingRefs(snapshot),
  standAside,
  startWatch,
  stoppedSubject: (): unknown => {
    const form = stoppedForm();
    return form && subjectOf(form);
  },
  stopWatch,
  storage,
  suspectsClosedRoots: (): { closedHosts: boolean } => ({ closedHosts: suspectsClosedRoots() }),
  legibleText,
  mask,
  takeCopied,
  textsToMask,
  throughFrame,
  title: (): string => document.title.slice(0, 4000),
  unclickedElements,
  wipePasswords,
});
