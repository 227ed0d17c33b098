// Finds a login form, puts a stored password in it, and says what the page shows afterwards.
import { nameOf } from "./aria";
import { Refusal } from "./bridge";
import { documentRoot } from "./content";
import { describe } from "./describe";
import { flatParent, isVisible } from "./dom";
import { controlOf, prepareEntry } from "./editing";
import { type Locator, locateAll, locateOne } from "./locate";
import { attributeOf, isConnected, matches } from "./native";
import { queryAll } from "./query";
import { refFor } from "./refs";
import { visibleText } from "./text";

const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [role=button]";
const SENDS = /\b(?:(?:log|sign) ?(?:in|on)|submit|continue|next|anmelden|weiter|connexion|entrar|accedi|inloggen)\b/i;
const OTHER_WAY = /\b(?:with|using|via|mit|avec|con)\b/i;
const LEAVES = /\b(?:(?:log|sign) ?(?:out|off)|abmelden|déconnexion|cerrar sesión|uitloggen)\b/i;
const ASKS_FOR_CODE =
  /otp|2fa|mfa|one.?time|two.?factor|(?:verification|security|authenticat\w+|sms|digit).?code|^\W*code\W*$/i;
const SECOND_STEP =
  /two.(?:factor|step)|verify (?:it.s you|your identity)|check your (?:phone|e-?mail|device)|approve (?:the|this) (?:sign|log)/i;
const REFUSES =
  /\b(?:incorrect|invalid|wrong|failed|bad|denied|unauthori[sz]ed|locked|expired|not (?:match|recogni[sz]ed)|too many|try again|falsch|ungültig)/i;
const ABOUT_LOGIN = /passw|user|credential|log.?in|sign.?in|account|authenticat|access|attempt|anmeld/i;
/** A page with more text than this has more to say than that a login failed. */
const NOTICE_CHARS = 600;

function shownIn(root: ParentNode, css: string): Element[] {
  return queryAll(root, css).filter((element) => isVisible(element) && !matches(element, ":disabled"));
}

function inputsOfType(types: RegExp): HTMLInputElement[] {
  return (shownIn(document, "input") as HTMLInputElement[]).filter(({ type }) => types.test(type));
}

function textFields(): HTMLInputElement[] {
  return inputsOfType(/^(?:text|email|tel|number)$/).filter((field) => !field.readOnly || matches(field, "[onfocus]"));
}

function chosenField(locator: Locator): Element | undefined {
  return locateAll(locator).some(isVisible) ? controlOf(locateOne(locator), "input") : undefined;
}

/** A form that asks twice is one for signing up. */
function guessPassword(): Element | undefined {
  const fields = inputsOfType(/^password$/);
  const alone = fields.filter(({ form }) => !form || fields.filter((other) => other.form === form).length === 1);
  return alone.find((field) => matches(field, "[autocomplete~=current-password]")) ?? alone[0];
}

function guessUsername(password: Element | undefined, onLoginPage: boolean): Element | undefined {
  const form = (password as HTMLInputElement | undefined)?.form;
  const fields = textFields().filter((field) => !password || field.form === form);
  const declared = fields.find((field) => matches(field, "[autocomplete~=username]"));
  if (declared) return declared;
  // Elsewhere, a lone field is more likely a search or a newsletter's.
  if (!password) return onLoginPage && fields.length === 1 ? fields[0] : undefined;
  const inOrder = queryAll(document, "input");
  return fields.findLast((field) => inOrder.indexOf(field) < inOrder.indexOf(password));
}

/** Undefined where Enter sends the form, or is all that is left to try. */
function guessButton(field: HTMLInputElement): Element | undefined {
  const isSubmit = (button: Element): boolean => /^(?:submit|image)$/.test((button as HTMLButtonElement).type);
  const buttons = queryAll(document, BUTTONS) as HTMLButtonElement[];
  if (field.form && buttons.some((button) => button.form === field.form && isSubmit(button))) return undefined;
  const sends = (button: Element): boolean => SENDS.test(nameOf(button)) && !OTHER_WAY.test(nameOf(button));
  for (let box = flatParent(field); box; box = flatParent(box)) {
    const button = queryAll(box, BUTTONS).filter(isVisible).find(sends);
    if (button) return button;
  }
  return undefined;
}

interface Wanted {
  username?: Locator;
  password?: Locator;
  url: string;
}
/** Refs, and where the form says that it goes. */
interface LoginForm {
  username?: number;
  password?: number;
  button?: number;
  action?: string;
}

export function findLoginForm(wanted: Wanted): LoginForm {
  const password = wanted.password ? chosenField(wanted.password) : guessPassword();
  const onLoginPage = new URL(wanted.url).pathname === location.pathname;
  const username = wanted.username ? chosenField(wanted.username) : guessUsername(password, onLoginPage);
  const last = (password ?? username) as HTMLInputElement | undefined;
  const button = last && guessButton(last);
  return {
    username: username && refFor(username),
    password: password && refFor(password),
    button: button && refFor(button),
    action: last?.form ? Reflect.get(HTMLFormElement.prototype, "action", last.form) : undefined,
  };
}

let passwordField: Element | undefined;

/** Checks and enters in one go, so that the page cannot change in between. */
export function enterPassword({ locator, origin, text }: { locator: Locator; origin: string; text: string }): void {
  const field = locateOne(locator) as HTMLInputElement;
  if (self.origin !== origin) throw new Refusal("wrong_origin", `the form is not on ${origin}`);
  if (!matches(field, "input[type=password i]")) {
    throw new Refusal("no_login_form", `${describe(field)} would show the password, so it was not entered`);
  }
  prepareEntry(field, { mode: "fill", text });
  document.execCommand("insertText", false, text);
  if (field.value !== text) throw new Refusal("value_mismatch", `${describe(field)} did not take the password`);
  passwordField = field;
}

interface Aftermath {
  asksPassword: boolean;
  asksMore: boolean;
  offersLogout: boolean;
  blank: boolean;
  /** The page's own words, if it says that the login failed. */
  complaint?: string;
  /** Changes when web storage does. */
  storage: number;
}

function complaintIn(text: string): string | undefined {
  const isComplaint = (line: string): boolean => line.length < 2000 && REFUSES.test(line) && ABOUT_LOGIN.test(line);
  return text.split("\n").find(isComplaint)?.trim();
}

function storageDigest(): number {
  let digest = 0;
  for (const character of JSON.stringify([{ ...localStorage }, { ...sessionStorage }])) {
    digest = (digest * 31 + character.charCodeAt(0)) | 0;
  }
  return digest;
}

export function loginAftermath(): Aftermath {
  const root = documentRoot();
  const text = root ? visibleText(root, 20_000).trim() : "";
  const stillShown = !!passwordField && isConnected(passwordField) && isVisible(passwordField);
  const codeFields = inputsOfType(/^(?:text|tel|number|password)$/).filter((field) =>
    [nameOf(field), field.name, attributeOf(field, "autocomplete")].some((hint) => ASKS_FOR_CODE.test(hint ?? "")),
  );
  const asksPassword = stillShown || inputsOfType(/^password$/).some((field) => !codeFields.includes(field));
  const isNotice = text.length < NOTICE_CHARS;
  const alerts = shownIn(document, "[role=alert]").map((alert) => visibleText(alert, 20_000));
  return {
    asksPassword,
    asksMore: codeFields.length > 0 || (isNotice && SECOND_STEP.test(text)),
    offersLogout: queryAll(document, `a, ${BUTTONS}`).some((control) => LEAVES.test(nameOf(control))),
    blank: text === "",
    complaint: complaintIn(isNotice || asksPassword ? text : alerts.join("\n")),
    storage: self.origin === "null" ? 0 : storageDigest(),
  };
}
