// With a link's token after "#", the page shows that session. Without one, it lists those that a key can see.
import { Picker } from "./picker";
import { Viewer } from "./viewer";

const token = location.hash.slice(1);
if (token) new Viewer().watch(token);
else new Picker(new Viewer()).refresh();

addEventListener("hashchange", () => location.reload());
