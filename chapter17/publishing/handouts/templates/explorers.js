// Bring each explorer to life. Its still picture stays for print and for readers without scripts.
for (const explorer of document.querySelectorAll(".explorer")) {
  const chart = JSON.parse(explorer.querySelector("script").textContent);
  const live = explorer.appendChild(document.createElement("div"));
  const status = explorer.appendChild(document.createElement("p"));
  const options = { mode: "vega", renderer: "svg", actions: false, defaultStyle: false };
  const { view } = await vegaEmbed(live, chart, options);

  // A screen reader hears the figure's description, and then each change in words.
  live.removeAttribute("role");
  live.removeAttribute("aria-roledescription");
  live.removeAttribute("aria-label");
  live.querySelector("svg").setAttribute("role", "img");
  live.querySelector("svg").setAttribute("aria-label", explorer.querySelector("img").alt);
  live.querySelector("svg > g").setAttribute("aria-hidden", "true");
  status.setAttribute("role", "status");
  view.addSignalListener("shown", (_, shown) => (status.textContent = shown.text.join(". ")));

  const fit = () => explorer.clientWidth && view.signal("room", explorer.clientWidth).runAsync();
  await fit();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(explorer);
  explorer.classList.add("live");
}
