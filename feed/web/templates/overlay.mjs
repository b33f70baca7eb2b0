import { element } from "./lib/ograf.mjs";
{% for script in scripts %}
import "./lib/{{ script }}.js";
{% endfor %}

export default element("{{ overlay.name }}");
