import { element } from "./lib/ograf.mjs";
import "./lib/{{ overlay.name }}.js";

export default element("{{ overlay.name }}");
