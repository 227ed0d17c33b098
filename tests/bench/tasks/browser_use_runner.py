"""Runs browser-use on each task of standard input, one JSON object a line, and prints its answer and time.

Usage: browser_use_runner.py CHROMIUM MODEL_BASE_URL default|flash
"""

import asyncio
import json
import sys
import time
from importlib.metadata import version

from browser_use import Agent, BrowserSession, ChatOpenAI
from pydantic import BaseModel

MAX_STEPS = 12
# Keeps the end of Chromium's start-up out of the time.
SETTLE_SECONDS = 0.5


async def run_task(task: str, url: str, chromium: str, base_url: str, flash_mode: bool) -> dict[str, object]:
    browser = BrowserSession(
        executable_path=chromium,
        headless=True,
        keep_alive=True,
        enable_default_extensions=False,
        viewport={"width": 1280, "height": 720},
    )
    await browser.start()
    try:
        agent: Agent[None, BaseModel] = Agent(
            task=task,
            llm=ChatOpenAI(model="scripted", base_url=base_url, api_key="none"),
            browser_session=browser,
            initial_actions=[{"navigate": {"url": url, "new_tab": False}}],
            use_vision=False,
            use_judge=False,
            flash_mode=flash_mode,
        )
        await asyncio.sleep(SETTLE_SECONDS)
        start = time.perf_counter()
        history = await agent.run(max_steps=MAX_STEPS)
        return {"answer": history.final_result() or "", "milliseconds": (time.perf_counter() - start) * 1000}
    finally:
        await browser.kill()


async def main() -> None:
    chromium, base_url, mode = sys.argv[1:]
    # Whatever the library prints must not be taken for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    print(json.dumps({"version": version("browser-use")}), file=replies, flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        request: dict[str, str] = json.loads(line)
        result = await run_task(request["task"], request["url"], chromium, base_url, mode == "flash")
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
