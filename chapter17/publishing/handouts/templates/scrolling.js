// A table, equation or picture that is wider than the screen scrolls by itself: let the keyboard reach it.
const overflow = new ResizeObserver(() => {
  for (const box of document.querySelectorAll(".table, .equation, pre.output, .picture")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
overflow.observe(document.querySelector("main"));
