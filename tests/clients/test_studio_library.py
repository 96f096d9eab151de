"""The studio's library, and signing in."""

from urllib.parse import quote

from playwright.sync_api import expect

from harness.labelling import noise_labels, zipped
from tests.clients.studio import (
    NAME,
    answer,
    choose_file,
    download,
    expect_dots,
    open_view,
    press,
    see,
)


def entry(page, section, name):
    items = page.get_by_role("region", name=section).get_by_role("listitem")
    return items.filter(has=page.get_by_role("heading", name=name))


def test_the_printed_address_signs_every_tab_in(page, server):
    page.goto(f"{server.url}/#/library")
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_role("alert")).to_have_text("You are not signed in.")

    other = page.context.new_page()
    other.goto(server.studio_url)
    expect(other.get_by_role("region", name="Tracking")).to_be_visible()
    assert server.token not in other.url
    press(page, "Try again")
    expect(entry(page, "Models", "generic")).to_be_visible()

    press(page, "Sign out")
    expect(other.get_by_role("button", name="Sign in")).to_be_visible()
    answer(page, "Continue", Token=server.studio_url)
    expect(entry(page, "Models", "generic")).to_be_visible()


def test_the_library_works_behind_a_token_that_is_in_no_url(page, locked_server, token, tmp_path):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(f"{locked_server.url}/#/library")
    answer(page, "Continue", Token="wrong")
    expect(page.get_by_text("did not accept that token")).to_be_visible()
    answer(page, "Continue", Token=token)

    models, datasets = (page.get_by_role("region", name=name) for name in ("Models", "Datasets"))
    generic = models.get_by_role("listitem").filter(has_text="generic")
    (tmp_path / "a.fwm").write_bytes(download(page, lambda: press(generic, "Download")))
    choose_file(page, "Upload a model", tmp_path / "a.fwm")
    answer(page, "Upload", Name=NAME)
    expect(models.get_by_role("heading", name=NAME)).to_be_visible()
    (tmp_path / "ann.zip").write_bytes(zipped(noise_labels()))
    choose_file(page, "Upload labels", tmp_path / "ann.zip")
    answer(page, "Upload")
    press(datasets, "Download")
    assert download(page, lambda: answer(page, "Download")).startswith(b"PK")

    datasets.get_by_role("link", name="Open").click()
    expect(page.locator(".editor image[href^='blob:']")).to_be_visible()
    page.go_back()
    models.get_by_role("link", name="Try").last.click()
    press(page, "Start camera")
    expect_dots(page, 68)
    page.go_back()
    for section in (models, datasets):
        press(section, "Delete")
        answer(page, "Delete")
        expect(section.get_by_role("button", name="Delete")).to_have_count(0)
    assert not any(token in url for url in urls)


def test_a_replacement_is_asked_about_and_takes_only_what_was_seen(page, server, http, tmp_path):
    name = "Shot 9.41\u202fAM\u3000👩\u200d💻"
    path = f"/v1/datasets/{quote(name)}"
    http.put(path, content=zipped(noise_labels(5))).raise_for_status()
    (tmp_path / f"{name}.zip").write_bytes(zipped(noise_labels(2)))
    open_view(page, server, "library")

    def ask_to_replace():
        choose_file(page, "Upload labels", tmp_path / f"{name}.zip")
        press(page.get_by_role("dialog"), "Upload")

    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    ask_to_replace()
    see(page, "will lose its 5 frames")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.get_by_role("button", name="Replace").click(force=True)  # too soon to have been read
    page.clock.resume()
    page.get_by_role("button", name="Replace").hover()
    expect(page.get_by_role("button", name="Replace")).to_be_enabled()
    page.mouse.down(click_count=2)  # a slow double click's second half
    page.mouse.up(click_count=2)
    see(page, "will lose its 5 frames")
    assert len(http.get(path).json()["frames"]) == 5

    http.put(path, content=zipped(noise_labels(7))).raise_for_status()
    with page.expect_response(lambda response: response.status == 412):
        answer(page, "Replace")
    ask_to_replace()
    see(page, "will lose its 7 frames")
    answer(page, "Replace")
    expect(entry(page, "Datasets", "Shot 9.41")).to_contain_text("2 frames")


def test_an_upload_shows_can_be_cancelled_and_leaves_live_alone(page, server, http, tmp_path):
    (tmp_path / "slow.zip").write_bytes(zipped(noise_labels(60)))
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")

    def upload_at(bytes_s):
        speeds = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": bytes_s}
        network.send("Network.emulateNetworkConditions", {"offline": False, **speeds})

    open_view(page, server, "library")
    upload_at(20_000)
    transfer = page.get_by_role("group", name="Uploading slow.zip")
    for cancel in (True, False):
        choose_file(page, "Upload labels", tmp_path / "slow.zip")
        answer(page, "Upload")
        expect(transfer).to_contain_text("of 0.7 MB")
        assert 0 < float(transfer.get_by_role("progressbar").get_attribute("value")) < 1
        if cancel:
            press(transfer, "Cancel")
            expect(transfer).to_be_hidden()
            assert http.get("/v1/datasets/slow").status_code == 404

    page.get_by_role("link", name="Live").click()
    press(page, "Start camera")
    video = page.locator("video").element_handle()
    upload_at(-1)
    see(page, "“slow” is stored")
    expect_dots(page, 68)
    assert video.evaluate("(it) => it.isConnected && it.srcObject.active")


def test_an_unreadable_dataset_is_listed_and_goes_only_when_asked(page, server, http):
    http.put("/v1/datasets/damaged", content=zipped(noise_labels())).raise_for_status()
    folder = server.data / "datasets" / "damaged"
    (folder / "dataset.json").rename(folder / "dataset.bak")
    open_view(page, server, "library")
    damaged = entry(page, "Datasets", "damaged")
    expect(damaged).to_contain_text("unreadable")
    expect(damaged.get_by_role("button")).to_have_text(["Delete"])
    press(damaged, "Delete")
    assert len(list(folder.glob("*.png"))) == 2
    answer(page, "Delete")
    expect(damaged).to_be_hidden()
    assert not folder.exists()


def test_a_clip_is_downloaded_and_its_waiting_job_cancelled_and_deleted(page, locked_server, clip):
    with locked_server.client() as http:  # it has no worker
        http.put("/v1/datasets/filmed/video", content=clip.read_bytes()).raise_for_status()
    open_view(page, locked_server, "library")
    filmed = entry(page, "Datasets", "filmed")
    with page.expect_download() as started:
        press(filmed, "Download clip")
    assert started.value.suggested_filename == "filmed.mp4"
    assert started.value.path().read_bytes() == clip.read_bytes()

    press(filmed, "Track clip")
    answer(page, "Start")
    job = entry(page, "Jobs", "filmed")
    press(job, "Cancel")
    see(job, "cancelled")
    press(job, "Delete")
    answer(page, "Delete")
    expect(job).to_be_hidden()


def test_every_view_fits_a_phone(page, server, http):
    dataset = "W" * 80
    http.put(f"/v1/datasets/{dataset}", content=zipped(noise_labels(20))).raise_for_status()
    page.set_viewport_size({"width": 360, "height": 740})
    cards = {"live": "Tracking", "record": "New dataset", "correct": "Point", "train": "Settings"}
    for view, card in (cards | {"library": "Jobs"}).items():
        open_view(page, server, f"{view}?dataset={dataset}")
        expect(page.get_by_role("region", name=card)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_a_video_is_tracked_and_its_timeline_shown(page, server, clip, tmp_path):
    (video := tmp_path / "<i>visit.mp4").write_bytes(clip.read_bytes())
    open_view(page, server, "library")
    choose_file(page, "Track a video", video)
    page.get_by_role("listitem").filter(has_text=video.name).get_by_role("link").click()
    timeline = page.get_by_role("img", name="The timeline of person 1")
    assert timeline.evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
    see(page, "kept until")
    assert f"{video.name},1,".encode() in download(page, lambda: press(page, "Summary"))
