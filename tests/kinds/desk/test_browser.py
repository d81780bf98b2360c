"""The browser, with a real Chromium in the real sandbox. Starting it takes seconds, so each test does much."""

import io

import pytest
from PIL import Image

from errands.kinds.desk.browser import Step, find_browser

pytestmark = pytest.mark.skipif(not find_browser(), reason="needs Chromium and the sandbox")

FORM = b"""<!doctype html><meta charset=utf-8><h1>Total cost calculator</h1>
<p>Enter the price and the count.</p>
<label>Price (EUR): <input id=price type=number></label>
<table><tr><td>Count</td><td><input id=count onkeyup="keys.textContent='heard'"></td></tr></table>
<label for=zone>Zone</label><select id=zone><option value=0>Zone 10<option value=5>Zone 1</select>
<input type=checkbox id=gift hidden><label for=gift>Gift wrap</label>
<fieldset><legend>Speed</legend>
<label><input type=radio name=speed checked>Slow</label><label><input type=radio name=speed id=fast>Fast</label>
</fieldset>
<button onclick="work()">Work out total</button><button onclick="nothing()">Reset</button>
<p>Subtotal: <b id=sub></b></p><div><div>Total</div><div id=total></div></div>
<dl><dt>Keys</dt><dd id=keys></dd></dl>
<table><tr><th>Net<th>Tax<tr><td>1<td id=tax><tr hidden><td>x<td>y</table>
<script>function work() {
  sub.textContent = price.value * count.value;
  total.textContent = price.value * count.value + +zone.value + 2 * gift.checked + 100 * fast.checked;
  tax.textContent = "0.50";
}</script>"""


def test_a_page_is_driven_by_its_visible_labels_and_starts_afresh_each_time():
    fills = {"Price": "2.5", "Count": "4", "Zone": "Zone 1", "Gift wrap": "true", "Speed": "Fast"}
    reads = [Step("read", label) for label in ("Subtotal", "Total", "Keys", "Tax", "Zone")]
    whole = [*(Step("fill", *each) for each in fills.items()), Step("click", "Work out"), *reads]
    scripts = [whole, [Step("read", "Total"), Step("click", "Reset"), Step("click", "Pay"), Step("read", "Total")]]

    filled, fresh = find_browser().visit_each(FORM, scripts)

    assert (filled.failure, filled.errors) == (None, ())
    assert filled.readings == ("10", "117", "heard", "0.50", "Zone 1")
    assert filled.tables[-1] == (("Net", "Tax"), ("1", "0.50"))
    assert "button: Work out total" in filled.controls
    assert fresh.readings == ("",)
    assert fresh.errors[0].startswith("ReferenceError: nothing is not defined")
    assert fresh.failure == "Step 3 (click 'Pay') failed: nothing visible has that label."


def test_a_page_sees_only_its_own_folder_and_no_network(tmp_path):
    (site := tmp_path / "my site").mkdir()
    (tmp_path / "outside.js").write_text("document.write('leaked')")
    (site / "own.js").write_text("document.write('own'); console.error('careful'); alert('hello')")
    (site / "index.html").write_text(
        "<body style='background:#00f;height:2000px'><script src=own.js></script><script src=../outside.js></script>"
        "<script src='http://library.invalid/chart.js'></script><img src=logo.png>"
    )

    visit = find_browser().visit(site / "index.html")

    assert (visit.text.strip(), visit.is_blank) == ("own", False)
    assert visit.console == ("error: careful", "alert: hello")
    assert {name.rpartition("/")[2] for name in visit.missing} == {"outside.js", "logo.png"}
    assert visit.offline == {"http://library.invalid/chart.js": "script"}
    top, bottom = (Image.open(io.BytesIO(each)) for each in visit.screenshots)
    assert top.size == (1280, 1500)
    assert bottom.getpixel((600, 100))[2] > 240
