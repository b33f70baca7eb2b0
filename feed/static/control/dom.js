// Small helpers for the control room's page.
export const $ = (id) => document.getElementById(id);
export const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);

export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showSide(node, team, words = team.name) {
  node.firstChild.style.background = team.colour;
  write(node.lastChild, words);
}

export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === value;
}

/** Keeps one row for each item, in their order. A row that stays is not made again, so it keeps its focus. */
export function showRows(list, items, make, update) {
  const rows = (list.rows ??= new Map());
  const ids = new Set(items.map((item) => item.id));
  for (const [id, row] of rows) if (!ids.has(id) && rows.delete(id)) row.remove();
  items.forEach((item, index) => {
    if (!rows.has(item.id)) rows.set(item.id, make(item));
    const row = rows.get(item.id);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    update(row, item);
  });
}

/** `choices` are [value, words]. The list is left alone unless it has changed, as it may be open. */
export function showChoices(select, choices, value) {
  const listed = JSON.stringify(choices);
  if (select.listed !== listed)
    select.replaceChildren(...choices.map(([own, words]) => new Option(words, own)));
  select.listed = listed;
  if (select.value !== value) select.value = value;
}
