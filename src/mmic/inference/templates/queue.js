const form = document.querySelector("form");
const plain = (text) => text.normalize("NFKD").replace(/[\p{M}'’ʼ]/gu, "").replace(/\s+/g, " ").toLowerCase();
const groups = [...document.querySelectorAll("section")].map((section) => ({
  section,
  posts: [...section.querySelectorAll("article")].map((article) => ({
    ...article.dataset,
    article,
    text: plain([...article.querySelectorAll(".found, .text")].map((part) => part.textContent).join(" ")),
  })),
}));

function filter() {
  const { words, ...chosen } = Object.fromEntries(new FormData(form));
  const terms = [...plain(words).matchAll(/["“]([^"“”]+)["”]|[^\s"“”]+/g)].map(([all, phrase]) => phrase ?? all);
  const fits = (post) =>
    Object.entries(chosen).every(([name, value]) => !value || post[name] === value) &&
    terms.every((term) => post.text.includes(term));
  let shown = 0;
  for (const { section, posts } of groups) {
    const found = posts.filter(fits);
    section.hidden = !found.length;
    shown += found.length;
    if (posts.length > 1) {
      const isPartial = found.length < posts.length;
      section.querySelector(".copies").open = isPartial && found.some((post) => post !== posts[0]);
      for (const post of posts) post.article.classList.toggle("match", isPartial && found.includes(post));
    }
  }
  document.querySelector("output").value = `${shown} shown.`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  move(1);
});
filter();
