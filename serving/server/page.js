// The user's text enters the page only as text nodes, so markup in it stays text.
const element = (id) => document.getElementById(id);
let latestRequest = 0;

function highlight(text, evidence) {
  const characters = Array.from(text); // Offsets count code points, not UTF-16 units.
  const between = (start, end) => characters.slice(start, end).join("");
  const largest = evidence.reduce((most, word) => Math.max(most, Math.abs(word.contribution)), 1e-9);
  const fragment = document.createDocumentFragment();
  let position = 0;
  for (const word of evidence) {
    const mark = document.createElement("mark");
    mark.textContent = between(word.start, word.end);
    mark.className = word.contribution >= 0 ? "toward" : "against";
    mark.style.setProperty("--strength", (Math.abs(word.contribution) / largest).toFixed(3));
    mark.title = `contribution ${word.contribution.toFixed(3)}, attention ${word.attention.toFixed(3)}`;
    fragment.append(between(position, word.start), mark);
    position = word.end;
  }
  fragment.append(between(position));
  return fragment;
}

function show(text, prediction) {
  const evidence = JSON.parse(prediction.evidence);
  const named = (label) => `${label} (${(100 * prediction.probabilities[prediction.classes.indexOf(label)]).toFixed(1)}%)`;
  const labels = prediction.labels ? JSON.parse(prediction.labels) : [prediction.label];
  element("label").textContent = (prediction.abstained ? "Not sure: " : "") + (labels.map(named).join(", ") || "No label");
  element("words").replaceChildren(highlight(text, evidence));
  const notes = [];
  if (prediction.labels) notes.push(`The colours are for ${prediction.label}.`);
  if (prediction.truncated) notes.push(`The model read only the first ${evidence.length} words.`);
  element("note").textContent = notes.join(" ");
}

element("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = element("text").value;
  const request = ++latestRequest;
  let problem = "";
  try {
    const body = JSON.stringify({ signature_name: "explain", instances: [text] });
    const reply = await (await fetch("v1/models/sana:predict", { method: "POST", body })).json();
    if (request !== latestRequest) return;
    if (reply.error) problem = reply.error;
    else show(text, reply.predictions[0]);
  } catch {
    problem = "The server did not answer. Is sana serve still running?";
  }
  element("error").textContent = problem;
  element("result").hidden = problem !== "";
});
