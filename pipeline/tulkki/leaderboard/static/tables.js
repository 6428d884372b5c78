// Sorting and filtering. Each system is a <tbody> of its own, so that its seeds move with it.
"use strict";

for (const table of document.querySelectorAll("table.sortable")) {
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => sort(table, button));
  }
}

function sort(table, button) {
  const header = button.parentElement;
  const was = header.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : button.dataset.best === "low";
  const numeric = header.matches(".number, .rank");
  const value = (body) => body.rows[0].cells[header.cellIndex].dataset.value;
  const bodies = [...table.tBodies].sort((one, other) => {
    const [a, b] = [value(one), value(other)];
    // Empty cells stay last, whichever way the rest go.
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    const order = numeric ? a - b : a.localeCompare(b, "en", { numeric: true });
    return ascending ? order : -order;
  });
  table.append(...bodies);
  for (const cell of header.parentElement.cells) cell.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const input of document.querySelectorAll("input[data-filters]")) {
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const body of document.getElementById(input.dataset.filters).tBodies) {
      body.hidden = !words.every((word) => body.textContent.toLowerCase().includes(word));
    }
  });
}
