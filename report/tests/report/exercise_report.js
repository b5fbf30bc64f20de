// Uses the table of points as a reader would, and writes down what it shows at each step.
const host = document.querySelector(".points");
const seen = [];
const status = () => seen.push(host.querySelector(".status").textContent);
const best = () => seen.push(host.querySelector("tbody td:nth-child(3)").textContent);
const type = (column, text) => {
  const input = host.querySelectorAll("input")[column];
  input.value = text;
  input.dispatchEvent(new Event("input"));
};

status();
for (let click = 0; click < 2; click++) {
  host.querySelectorAll("th button")[2].click();
  best();
}
type(2, ">0.9");
status();
type(0, "µm");
host.querySelectorAll(".pager button")[1].click();
status();
type(0, "img");
const stayedText =
  document.title.endsWith("script>") &&
  document.images.length === 0 &&
  host.querySelector("tbody td").textContent.endsWith("src=x>");
seen.push(stayedText ? "text stayed text" : "text became markup");
seen.push(`${performance.getEntriesByType("resource").length} requests`);
document.body.append(Object.assign(document.createElement("output"), { textContent: seen.join("\n") }));
