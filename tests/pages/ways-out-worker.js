fetch(location.search.slice(1), { mode: "no-cors" });
