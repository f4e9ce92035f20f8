// Present the slides. The same file, opened with "?notes", is the presenter's window.
{
  const slides = [...document.querySelectorAll(".slide")];
  const stepsOf = (slide) => [...slide.querySelectorAll(".slide-step")];
  // Every state of the deck, in order. The last slide, with the credits, has no steps of its own.
  const stops = slides.flatMap((slide, n) =>
    Array.from({ length: stepsOf(slide).length || 1 }, (_, step) => ({ slide, n, step })),
  );
  const isPresenter = new URLSearchParams(location.search).has("notes");
  const root = document.documentElement;
  let at = 0;
  let blank = false;
  let other = isPresenter ? opener : null;

  // Shrink a slide that is too full, so that nothing is cut off.
  function fit(slide) {
    const sheet = slide.querySelector(".sheet");
    if (!sheet) return;
    for (let size = 1; size > 0.02; size *= 0.96) {
      sheet.style.setProperty("--size", size);
      slide.dataset.percent = Math.round(100 * size);
      if (sheet.scrollHeight <= sheet.clientHeight && sheet.scrollWidth <= sheet.clientWidth) break;
    }
  }

  function show(stop, isBlank = false) {
    at = Math.max(0, Math.min(stop, stops.length - 1));
    blank = isBlank;
    const { slide, n, step } = stops[at];
    if (!slide.matches(".current")) document.activeElement.closest(".slide *")?.blur();
    slides.forEach((each, k) => {
      each.classList.toggle("current", k === n);
      each.classList.toggle("next", k === n + 1);
      stepsOf(each).forEach((part, i) => part.classList.toggle("pending", k === n && i > step));
    });
    root.classList.toggle("blank", blank);
    root.classList.toggle("opening", n === 0);
    fit(slide);
    history.replaceState(null, "", `#${n + 1}${step ? `.${step}` : ""}`);
    if (isPresenter) showNotes(slide, n);
  }

  function showNotes(slide, n) {
    const remarks = [`Slide ${n + 1} of ${slides.length}.`];
    if (blank) remarks.push("The screen is blank.");
    if (slide.dataset.percent < 100) remarks.push(`Too full: shrunk to ${slide.dataset.percent}%.`);
    document.querySelector("#remarks").textContent = remarks.join(" ");
    document.querySelector("#notes").innerHTML = slide.querySelector(".slide-notes")?.innerHTML ?? "";
  }

  function go(stop, isBlank) {
    show(stop, isBlank);
    other?.postMessage({ at, blank }, "*");
  }

  // "#7" is a slide, "#7.1" its first fragment, and any other name a heading or a figure.
  function stopInAddress() {
    const [, number, step = 0] = location.hash.match(/^#(\d+)(?:\.(\d+))?$/) ?? [];
    if (number) return stops.findLastIndex((s) => s.n < number - 1 || (s.n < number && s.step <= step));
    const named = [...document.querySelectorAll("[id]")].find(({ id }) => new URL(`#${id}`, location).hash === location.hash);
    return stops.findIndex((s) => s.slide.contains(named ?? null));
  }

  // Keys. On a blank screen, the first press only brings the slide back.
  const move = (by) => go(blank ? at : at + by);
  const fullScreen = () => isPresenter || root.requestFullscreen?.();
  function openNotes() {
    if (other && !other.closed) return other.focus();
    const address = new URL(location);
    address.searchParams.set("notes", "");
    if (!isPresenter) other = open(address, "", "popup,width=1100,height=680");
  }
  const actions = [
    [["PageDown", "ArrowRight", "ArrowDown", " "], (event) => move(event.shiftKey ? -1 : 1)],
    [["PageUp", "ArrowLeft", "ArrowUp", "Backspace"], () => move(-1)],
    [["Home"], () => go(0)],
    [["End"], () => go(stops.length)],
    [[".", "b", "B"], () => go(at, !blank)],
    [["F5"], fullScreen],
    [["f", "F"], () => (document.fullscreenElement ? document.exitFullscreen() : fullScreen())],
    [["s", "S"], openNotes],
    [["Escape"], () => {
      document.activeElement.blur();
      go(at);
    }],
  ];
  const actionOf = (key) => actions.find(([keys]) => keys.includes(key))?.[1];

  // A control that was reached by Tab keeps its keys. One that was clicked or touched does not,
  // because many clickers send arrows.
  let wasPointed = false;
  function belongsToControl({ key, target }) {
    if (wasPointed) return false;
    if (key === " ") return target.matches("button, summary, select, [type=checkbox]");
    return /^(Arrow|Home|End)/.test(key) && target.matches("[type=range], select");
  }
  addEventListener("pointerdown", () => (wasPointed = true), true);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") wasPointed = false;
    const action = actionOf(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
    event.preventDefault();
    action(event);
  }, true);
  for (const button of document.querySelectorAll(".tools button")) {
    button.addEventListener("click", actionOf(button.dataset.key));
  }

  // Swipes, except on a control, with two fingers, or across a slide that is zoomed in.
  let start = null;
  addEventListener("touchstart", ({ touches, target }) => {
    const isSwipe = touches.length === 1 && visualViewport.scale < 1.05;
    start = isSwipe && !target.closest(".vega-bindings, input, select") ? touches[0] : null;
  });
  addEventListener("touchend", ({ changedTouches: [end] }) => {
    if (!start) return;
    const [across, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
    if (Math.abs(across) > Math.max(40, Math.abs(down))) move(across < 0 ? 1 : -1);
  });

  // The two windows talk by messages, since pages opened from disk share nothing else.
  const controls = () => [...document.querySelectorAll("main :is([type=range], select)")];
  let isEcho = false;
  let lastGreeting = "";
  function passOn(element) {
    const control = controls().indexOf(element);
    if (control >= 0 && !isEcho) other?.postMessage({ control, value: element.value }, "*");
  }
  addEventListener("input", ({ target }) => passOn(target), true);
  addEventListener("message", ({ source, data }) => {
    if (isPresenter ? source !== opener : source?.opener !== window) return;
    other = source;
    const control = controls()[data.control];
    if (control) {
      control.value = data.value;
      isEcho = true;
      for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
      isEcho = false;
    } else if (data.at >= 0) show(data.at, data.blank);
    else if (data.greeting && data.greeting !== lastGreeting) {
      lastGreeting = data.greeting;
      go(at, blank);
      controls().forEach(passOn);
    }
  });
  if (isPresenter) {
    const clock = document.querySelector("#clock");
    const restart = () => (sessionStorage.began = Date.now());
    if (!sessionStorage.began) restart();
    clock.addEventListener("click", restart);
    setInterval(() => {
      const seconds = Math.floor((Date.now() - sessionStorage.began) / 1000);
      clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
      // The deck answers a greeting that is new to it: after a reload, or once an explorer is drawn.
      other?.postMessage({ greeting: `${performance.timeOrigin} ${controls().length}` }, "*");
    }, 250);
    document.title = `Notes: ${document.title}`;
  }

  const scale = () => root.style.setProperty("--scale", Math.min(root.clientWidth / 1280, root.clientHeight / 720));
  const fitAll = () => slides.forEach(fit);
  root.classList.add("presenting", isPresenter ? "presenter" : "projected");
  scale();
  addEventListener("resize", scale);
  addEventListener("hashchange", () => go(stopInAddress()));
  for (const type of ["load", "beforeprint", "afterprint", "toggle"]) addEventListener(type, fitAll, true);
  document.querySelector("#show-code")?.addEventListener("change", fitAll);
  document.fonts.ready.then(fitAll);
  const growth = new ResizeObserver(() => requestAnimationFrame(fitAll));
  document.querySelectorAll(".explorer").forEach((explorer) => growth.observe(explorer));
  show(stopInAddress());
}
