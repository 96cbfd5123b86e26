// The user's text enters the page only as text nodes, so markup in it stays text.
const element = (id) => document.getElementById(id);
let latestRequest = 0;

function marked(text, words, decorate) {
  const characters = Array.from(text); // Offsets count code points, not UTF-16 units.
  const between = (start, end) => characters.slice(start, end).join("");
  const fragment = document.createDocumentFragment();
  let position = 0;
  words.forEach((word, index) => {
    const mark = document.createElement("mark");
    mark.textContent = between(word.start, word.end);
    mark.className = "toward";
    decorate(mark, word, index);
    fragment.append(between(position, word.start), mark);
    position = word.end;
  });
  fragment.append(between(position));
  return fragment;
}

function highlight(text, evidence) {
  const largest = evidence.reduce((most, word) => Math.max(most, Math.abs(word.contribution)), 1e-9);
  return marked(text, evidence, (mark, word) => {
    if (word.contribution < 0) mark.className = "against";
    mark.style.setProperty("--strength", (Math.abs(word.contribution) / largest).toFixed(3));
    mark.title = `contribution ${word.contribution.toFixed(3)}, attention ${word.attention.toFixed(3)}`;
  });
}

// Pointing at an output word, or reaching it with Tab, colours the source words it attended to.
function showOutput(text, prediction) {
  const [alignment, sourceWords, outputWords] = [prediction.alignment, prediction.source_words, prediction.output_words].map((json) => JSON.parse(json));
  const source = marked(text, sourceWords, () => {});
  const marks = Array.from(source.querySelectorAll("mark"));
  const attend = (line) => marks.forEach((mark, index) => mark.style.setProperty("--strength", line?.[index] ?? 0));
  attend();
  element("label").replaceChildren(marked(prediction.output, outputWords, (mark, _, index) => {
    mark.tabIndex = 0;
    mark.className = "written";
    mark.onmouseenter = mark.onfocus = () => attend(alignment[index]);
  }));
  element("words").replaceChildren(source);
  element("note").textContent = (prediction.truncated ? "The source or the output was cut short. " : "") + "Point at a word of the output to see the source words behind it.";
}

function show(text, prediction) {
  element("key").hidden = "output" in prediction;
  if ("output" in prediction) return showOutput(text, prediction);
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
