// Uses what most pages use, so that a new renderer has paid for first use before a real page arrives: page faults,
// font look-ups, built-in style sheets and lazily made tables. All of it goes with the blank document.
// There is no iframe here, because Chromium then gives the next navigation another, cold renderer.
import { nextFrame } from "./changes";

const COMMON_FONTS = [
  "serif",
  "sans-serif",
  "monospace",
  "system-ui",
  "Arial",
  "Helvetica",
  "'Helvetica Neue'",
  "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto",
  "Georgia, 'Times New Roman'",
  "Menlo, Consolas, 'Courier New'",
];

const PROSE = "The quick brown fox, “Jumps” over 12 lazy dogs — (it’s 3.45% off) © & more… ";
const PNG =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M0 0h9v9z" fill="red"/></svg>';

const STYLES = `
  :root { --ink: #123; color: var(--ink); font: 16px/1.5 sans-serif }
  *, ::before { box-sizing: border-box }
  @media (min-width: 600px) { main { max-width: calc(100% - 2em); margin: 0 auto } }
  nav { display: flex; position: sticky; top: 0; background: linear-gradient(#fff, rgba(0, 0, 0, 0.1)) }
  nav > a:not(:first-child)::before { content: "-"; opacity: 0.5 }
  a[href^="#"]:hover, input::placeholder { text-decoration: underline; transition: color 0.2s }
  section { display: grid; grid-template-columns: 1fr auto; border: 1px solid; border-radius: 4px }
  aside { float: right; overflow: auto; height: 2em; box-shadow: 0 1px 2px #000; transform: scale(0.9) }
  h1 + p { position: absolute; text-align: justify; hyphens: auto }`;

const DOCUMENT = `
  <nav><a href="#a">Home</a> <a href="#b">About</a></nav>
  <main><h1>Title</h1><p>${PROSE}</p><aside>${PROSE}</aside>
  <section><ul><li>One<li><code>two</code></ul><ol><li><em>Three</em><br><b>four</b></ol></section>
  <pre>a\n\tb</pre><hr><table><tr><th>A<td>${PROSE}</table></main>`;

const FORM = `
  <form><label>Name <input placeholder="Name"></label><input type="checkbox"><input type="submit">
  <select><option>One</select><textarea></textarea><button>Go</button></form>`;

function show(html: string): void {
  document.body.insertAdjacentHTML("beforeend", html);
  document.body.getBoundingClientRect();
}

function showFont(family: string): void {
  show(`<p style="font-family: ${family}">${PROSE}<b>${PROSE}</b><i>${PROSE}</i></p>`);
}

function dataUrl(type: string, text: string): string {
  return `data:${type},${encodeURIComponent(text)}`;
}

function load(tag: string, properties: object): Promise<unknown> {
  return new Promise((resolve) => {
    document.body.append(Object.assign(document.createElement(tag), properties, { onload: resolve, onerror: resolve }));
  });
}

function request(url: string): Promise<unknown> {
  return new Promise((resolve) => {
    const xhr = Object.assign(new XMLHttpRequest(), { onloadend: resolve });
    xhr.open("GET", url);
    xhr.send();
  });
}

const STEPS: (() => unknown)[] = [
  () => load("link", { rel: "stylesheet", href: dataUrl("text/css", STYLES) }),
  () => show(PROSE),
  () => show(DOCUMENT),
  () => show(FORM),
  () => load("script", { src: dataUrl("text/javascript", "") }),
  () => request(dataUrl("application/json", "{}")),
  () => load("img", { src: PNG }),
  () => load("img", { src: dataUrl("image/svg+xml", SVG) }),
  ...COMMON_FONTS.map((family) => () => showFont(family)),
  () => show("<p>→ ✓ ★</p>"),
  () => nextFrame(50),
];

/** Each step is short, since a caller that takes the page meanwhile waits for its end. Says whether more follow. */
export async function warmUpStep(index: number): Promise<boolean> {
  await STEPS[index]?.();
  return index + 1 < STEPS.length;
}
