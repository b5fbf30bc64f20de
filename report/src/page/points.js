// Makes each table of points sortable and filterable. Users' text goes in only as text nodes.
"use strict";

const PAGE = 50;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const toNumber = (text) => (text.trim() === "" ? NaN : Number(text));

// A filter is a comparison such as ">0.8", a number to equal, or text to contain.
function predicate(filter, isNumeric) {
  const [, operator, rest] = filter.trim().match(/^(<=|>=|<|>|)\s*(.*)$/);
  const limit = toNumber(rest);
  if (!isNumeric || Number.isNaN(limit)) {
    const wanted = filter.trim().toLowerCase();
    return (text) => text.toLowerCase().includes(wanted);
  }
  const compare = {
    "<": (value) => value < limit,
    "<=": (value) => value <= limit,
    ">": (value) => value > limit,
    ">=": (value) => value >= limit,
    "": (value) => value === limit,
  }[operator];
  return (text) => compare(toNumber(text));
}

function build(host) {
  const { columns, rows } = JSON.parse(host.querySelector("script").textContent);
  const isNumeric = columns.map((_, at) =>
    rows.every((row) => row[at] === "" || !Number.isNaN(toNumber(row[at]))),
  );
  const side = (at) => ({ className: isNumeric[at] ? "" : "text" });
  const filters = columns.map((name) =>
    element("input", { size: 1, placeholder: "filter", ariaLabel: `Filter ${name}`, oninput: select }),
  );
  const headings = columns.map((name, at) =>
    element("th", side(at), element("button", { onclick: () => sort(at) }, name)),
  );
  const body = element("tbody");
  const status = element("span", { className: "status" });
  const previous = element("button", { onclick: () => show(start - PAGE) }, "Previous");
  const next = element("button", { onclick: () => show(start + PAGE) }, "Next");
  let selected = rows;
  let start = 0;

  function sort(at) {
    const sign = headings[at].ariaSort === "descending" ? 1 : -1;
    headings.forEach((heading) => (heading.ariaSort = null));
    headings[at].ariaSort = sign > 0 ? "ascending" : "descending";
    const words = new Intl.Collator(undefined, { numeric: true }).compare;
    const order = isNumeric[at] ? (a, b) => a - b : words;
    // Empty cells go last either way, so that a failed point never heads the table.
    rows.sort((a, b) => (a[at] === "") - (b[at] === "") || sign * order(a[at], b[at]));
    select();
  }

  function select() {
    const tests = filters.map((filter, at) => predicate(filter.value, isNumeric[at]));
    selected = rows.filter((row) => tests.every((test, at) => test(row[at])));
    show(0);
  }

  function cell(text, at) {
    const isLong = isNumeric[at] && /\.\d{5}/.test(text);
    return element("td", { ...side(at), title: text }, isLong ? Number(text).toPrecision(4) : text);
  }

  function show(first) {
    start = first;
    const page = selected.slice(start, start + PAGE);
    body.replaceChildren(...page.map((row) => element("tr", {}, ...row.map(cell))));
    const range = page.length ? `${start + 1} to ${start + page.length}` : "0";
    const whole = selected.length < rows.length ? `, filtered from ${rows.length}` : "";
    status.textContent = `Rows ${range} of ${selected.length}${whole}`;
    previous.disabled = start === 0;
    next.disabled = start + PAGE >= selected.length;
  }

  const inputs = filters.map((filter) => element("th", {}, filter));
  const head = element("thead", {}, element("tr", {}, ...headings), element("tr", {}, ...inputs));
  host.append(
    element("p", { className: "note" }, "Click a heading to sort. Filter by text, or by numbers as in >0.8."),
    element("div", { className: "scroll" }, element("table", {}, head, body)),
    element("p", { className: "pager" }, previous, next, status),
  );
  show(0);
}

document.querySelectorAll(".points").forEach(build);
