// Runs in the page's own world, where an app's router can be seen.

interface Router {
  push?: (path: string) => unknown;
}

interface VueRoot {
  __vue_app__?: { config?: { globalProperties?: { $router?: Router } } };
  __vue__?: { $router?: Router };
}

function findRouter(): Router | undefined {
  const root = document.querySelector("[data-v-app], #__nuxt, #app") as VueRoot | null;
  const next = (window as { next?: { router?: Router } }).next;
  return next?.router ?? root?.__vue_app__?.config?.globalProperties?.$router ?? root?.__vue__?.$router;
}

async function pushRoute(url: string): Promise<void> {
  const { pathname, search, hash } = new URL(url, location.href);
  const router = findRouter();
  if (typeof router?.push === "function" && pathname !== location.pathname) {
    await router.push(pathname + search + hash);
    return;
  }
  const oldURL = location.href;
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate", { state: null }));
  if (new URL(oldURL).hash !== hash)
    dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: location.href }));
}

exported = pushRoute;
