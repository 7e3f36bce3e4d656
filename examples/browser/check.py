"""Serves a folder that holds the page, its model and onnxruntime-web, and tries it in Chromium."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect, sync_playwright


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("chromium is not on PATH")
    files = partial(SimpleHTTPRequestHandler, directory=sys.argv[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        expect(page.locator("#mean")).to_have_text("0.75", timeout=120_000)
        for numbers, mean in [("1 2 3 4 100", "2.5"), ("", "NaN")]:
            page.fill("#numbers", numbers)
            expect(page.locator("#mean")).to_have_text(mean)
    print("The model gives the right means in Chromium.")


if __name__ == "__main__":
    main()
