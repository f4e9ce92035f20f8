// Bring each explorer to life. Its still picture stays for print and for readers without scripts.
const NARROWEST = 320; // pixels: below this, a chart shrinks whole, so that no label is cut

for (const explorer of document.querySelectorAll(".explorer")) {
  const chart = JSON.parse(explorer.querySelector("script").textContent);
  // In a handout the readout stands with the controls, where it can wrap. Elsewhere it heads the chart.
  const headed = chart.signals.find(({ name }) => name === "headed");
  if (headed) headed.value = !explorer.closest(".chapter");
  const live = explorer.appendChild(document.createElement("div"));
  const options = { mode: "vega", renderer: "svg", actions: false, defaultStyle: false };
  const { view } = await vegaEmbed(live, chart, options);

  // After Back, a browser would put the controls where they were without telling the chart.
  for (const control of live.querySelectorAll("input, select")) control.setAttribute("autocomplete", "off");

  // A screen reader hears the figure's description, and then each change in words.
  live.removeAttribute("role");
  live.removeAttribute("aria-roledescription");
  live.removeAttribute("aria-label");
  live.querySelector("svg").setAttribute("role", "img");
  live.querySelector("svg").setAttribute("aria-label", explorer.querySelector("img").alt);
  live.querySelector("svg > g").setAttribute("aria-hidden", "true");
  const readout = document.createElement("p");
  const tell = (_, { text }) => {
    readout.textContent = text.join("\n");
    live.querySelector("input:last-child")?.setAttribute("aria-valuetext", text[0]); // a slider with no number
  };
  tell("shown", view.signal("shown"));
  view.addSignalListener("shown", tell);
  readout.setAttribute("role", "status");
  live.querySelector(".vega-bindings").prepend(readout);

  const fit = () => explorer.clientWidth && view.signal("room", Math.max(explorer.clientWidth, NARROWEST)).runAsync();
  await fit();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(explorer);
  explorer.classList.add("live");
}
