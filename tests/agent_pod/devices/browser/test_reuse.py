"""On a large page, a reading that reuses blocks gives what a whole reading gives."""

import random

import pytest

from protocol.actions import Launch
from protocol.device import DeviceSetup

ROWS = 70
ROW = """<li id=row{n}><h3>Item {n}</h3><p>$<b>{n}</b>.99 <span class=late>Sold out</span></p><a href=#{n}>Details</a>
    <label><input type=checkbox> Gift</label><input aria-label=Note><x-box><i>Slotted</i></x-box><em>Act</em></li>"""
PAGE = """<style>li { height: 90px; display: flex } .late { visibility: hidden } .gone { display: none } .ghost h3 { color: transparent }
    #all:checked ~ div .late { visibility: visible } #slide:checked ~ div li:last-child h3 { position: fixed; top: 200px }</style>
    <script>customElements.define("x-box", class extends HTMLElement {
        constructor() { super(); this.attachShadow({mode: "closed"}).innerHTML = "<p><slot></slot></p>" } })</script>
    <input type=checkbox id=all><input type=checkbox id=slide><p id=said>Nothing</p><p id=caption>Wrap</p>
    <div id=app onclick=""><ul>ROWS</ul><p><input aria-labelledby=caption></p></div>"""
CHANGES = [
    "said.append('!')",
    "said.before(document.createElement('span'))",
    "caption.append('!')",
    "row.querySelector('b').firstChild.data = n",
    "row.querySelector('i').textContent = 'Slot ' + n",
    "row.querySelector('x-box').append('+')",
    "row.querySelector('[aria-label]').value = n",
    "row.querySelector('[aria-label]').setCustomValidity('No')",
    "row.querySelector('[aria-label]').focus({preventScroll: true})",
    "row.querySelector('[type=checkbox]').checked ^= 1",
    "row.querySelector('em').onclick = () => 0",
    "row.querySelector('h3').animate({opacity: [0, 0]}, {duration: 1, fill: 'forwards'}).finished",
    "row.classList.toggle('gone')",
    "row.after(row.cloneNode(true))",
    "app.classList.toggle('ghost')",
    "all.checked ^= 1",
    "slide.checked ^= 1",
    "document.styleSheets[0].insertRule(`#${row.id} a { display: none }`)",
    "scrollBy(0, 130)",
]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.full)])
async def test_no_change_is_missed(browser_host, site, seed):
    chance = random.Random(seed)
    url = site.page(PAGE.replace("ROWS", "".join(ROW.format(n=n) for n in range(ROWS))))
    reused = 0
    async with browser_host.prepare(DeviceSetup(url=url)) as device:
        await device.perform(Launch())
        tab = browser_host.tabs.in_front
        whole = await device.observe()
        for n, change in enumerate(chance.sample(CHANGES, len(CHANGES))):
            row = f"row{chance.randrange(30, ROWS)}"
            await tab.evaluate(f"(async (n, row) => void await ({change}))({n}, document.getElementById('{row}'))")
            screen = await device.observe()
            reused += any(one is other for one, other in zip(screen.elements, whole.elements, strict=False))
            await tab.evaluate(f"document.documentElement.dataset.turn = {n}")  # Any style may depend on this.
            whole = await device.observe()
            assert not any(one is other for one, other in zip(screen.elements, whole.elements, strict=False))
            assert screen.elements == whole.elements, change
            assert (screen.regions, screen.landmarks) == (whole.regions, whole.landmarks), change
    assert reused > len(CHANGES) / 2
