"""Opens the studies' reports in headless Chromium. CTest runs it, with TITRATE_BUILD naming the build folder."""

import csv
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import Browser, find_chromium
from page_checks import Report

MARKUP = "=<img src=x.png id=made></svg>\"'&lt;{}]]>"  # As write_sample.cpp has it.
COHORT_FIGURES = {"underfed-by-day", "intake-by-day"}
FIGURES = COHORT_FIGURES | {
    "models",
    "auroc-by-day",
    "auprc-by-day",
    "auroc-by-both-days",
    "calibration",
    "decision-curve",
    "subgroups",
    "shap",
    "shap-by-day",
}
STEROID_FIGURES = {
    "imputation",
    "lasso-deviance",
    "lasso-path",
    "tsne",
    "values",
    "convergence",
    "subgroups",
    "return-and-survival",
    "doses",
    "dose-by-day",
    "treated-by-day",
    "first-dose",
    "shap",
}
PARTS = {
    "Training patients": "train",
    "Validation patients": "validation",
    "Test patients": "test",
    "External site": "external",
}
MODELS = {
    "Transformer": "transformer",
    "Boosted trees": "trees",
    "LASSO": "lasso",
    "Like the last 24 h": "persistence",
    "BMI rule": "bmi",
}
METRICS = {"AUROC": "auroc", "AUPRC": "auprc", "Brier score": "brier"}


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class ReportTest(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(str(find_chromium()))
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="titrate-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_program(self, command: str) -> None:
        program, *arguments = command.split()
        path = Path(os.environ["TITRATE_BUILD"]).resolve() / program
        done = subprocess.run([path, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)


class NutritionReport(ReportTest):
    def sample(self, arguments: str, label: str | None = "Simulated data") -> Report:
        self.run_program(f"report_sample run {arguments}")
        report = Report(self, self.browser, self.folder / "run")
        report.check_numbers()
        report.check_pieces(label)
        if stays := read_rows(self.folder / "run" / "stays.csv"):
            ids = [stay.pop("id") for stay in stays]
            report.check_privacy(ids, [value for stay in stays for value in stay.values()])
        self.assertIn("underfed on that day, if still ventilated then", report.page["text"])
        return report

    def assert_drawn(self, report: Report) -> None:
        self.assertEqual(set(report.page["figures"]), FIGURES)
        for name, figure in report.page["figures"].items():
            self.assertTrue(all(chart["marks"] or chart["cells"] for chart in figure["charts"]), name)

    def test_a_request_for_another_file_is_noticed(self) -> None:
        page = self.folder / "page.html"
        page.write_text("<body style='background: url(paper.png)'>text")
        self.assertIn((self.folder / "paper.png").as_uri(), self.browser.open(page))

    def test_a_number_that_differs_is_noticed(self) -> None:
        report = self.sample("150 0")
        transformer = report.at("/performance/test/models/transformer")
        for estimate in (transformer["brier"], transformer["decision_curve"][3]["net_benefit"]):
            estimate["high"] += 0.01
            self.assertRaises(AssertionError, report.check_numbers)
            estimate["high"] -= 0.01

    def test_a_patient_in_a_shared_file_is_noticed(self) -> None:
        report = self.sample("150 0")
        for leak in ("stay-7", "71.234567"):
            (report.folder / "tables" / "leak.csv").write_text(f"x,{leak}")
            self.assertRaises(AssertionError, report.check_privacy, ["stay-7"], ["71.23457"])

    def test_each_number_stands_under_its_own_name(self) -> None:
        report = self.sample("400 200")
        self.assert_drawn(report)
        self.assertNotIn("published", report.page["tables"])
        cells = report.page["tables"]["models"]
        self.assertEqual(len(cells), len(PARTS) * len(MODELS) * len(METRICS))
        for cell in cells:
            place = f"/performance/{PARTS[cell['group']]}/models/{MODELS[cell['row']]}/{METRICS[cell['column']]}"
            self.assertEqual(cell["places"], [f"{place}/{end}" for end in ("value", "low", "high")])
        for metric in ("auroc", "auprc"):
            for chart in report.page["figures"][f"{metric}-by-day"]["charts"]:
                for mark in chart["marks"]:
                    day = f"/performance/{PARTS[chart['title']]}/by_prediction_day/{int(mark['position']) - 1}"
                    self.assertEqual(report.at(f"{day}/day"), int(mark["position"]))
                    self.assertEqual(
                        mark["place"].rpartition("/")[0], f"{day}/models/{MODELS[mark['series']]}/{metric}"
                    )

    def test_the_paper_preset_shows_the_published_figures(self) -> None:
        report = self.sample("400 200 paper real", label=None)
        cells = {(c["group"], c["row"], c["column"]): c for c in report.page["tables"]["published"]}
        self.assertEqual(cells["Development site", "AUROC", "Published"]["text"], "0.81")
        self.assertEqual(cells["External site", "Underfed on day 3", "Published"]["text"], "53.1%")
        self.assertTrue(all(cell["places"] for cell in cells.values()))
        for row, name in (("mL", "Enteral feed, mL a day"), ("kcal", "Enteral feed, kcal a day")):
            place = cells["External site", f"Median enteral feed, {row} a day", "This run"]["places"][0]
            self.assertEqual(report.at(place.replace("sites/1/median", "name")), name)

    def test_markup_stays_text(self) -> None:
        report = self.sample("200 100 markup")
        self.assertIn(f"External site: {MARKUP}", report.page["text"])
        self.assertTrue(any(word.startswith("=<img src=x.png") for word in report.page["figures"]["shap"]["words"]))
        patients = report.read("patients.html")
        self.assertIn(MARKUP, next(line for line in patients["text"].splitlines() if line.startswith("Stay stay-")))
        self.assertEqual(len(patients["figures"]), 10)
        self.assertTrue(all("Confidential. Simulated data" in f["words"] for f in patients["figures"].values()))

    def test_a_whole_study(self) -> None:
        self.run_program("titrate simulate nutrition --stays 300 --out a")
        self.run_program("titrate simulate nutrition --stays 150 --site b --out b")
        self.run_program(
            "titrate nutrition --data a --external b --test 0.3 --epochs 1 --ensemble 1 --shap-patients 10 "
            "--shap-samples 128 --out run"
        )
        report = Report(self, self.browser, self.folder / "run")
        self.assert_drawn(report)
        report.check_numbers()
        report.check_pieces("Simulated data")
        stays = read_rows(self.folder / "a" / "stays.csv") + read_rows(self.folder / "b" / "stays.csv")
        ids = [stay[key] for stay in stays for key in ("stay_id", "patient_id")]
        report.check_privacy(ids, [day["kcal"] for day in read_rows(report.folder / "labels.csv") if day["kcal"]])
        self.assertTrue(set(report.read("patients.html")["text"].split()) & set(ids))

        errors = [
            (float(row["risk"]) - float(row["underfed"])) ** 2
            for row in read_rows(report.folder / "predictions.csv")
            if (row["split"], row["model"]) == ("external", "trees")
        ]
        self.assertEqual(report.at("/performance/external/scored"), len(errors))
        self.assertAlmostEqual(report.at("/performance/external/models/trees/brier/value"), sum(errors) / len(errors))

    def test_one_site(self) -> None:
        report = self.sample("300 0 paper")
        self.assert_drawn(report)
        self.assertIn("It has not been tested at any other site", report.page["text"])

    def test_a_tiny_cohort(self) -> None:
        report = self.sample("12 1 paper")
        self.assertEqual(set(report.page["figures"]) | {"subgroups"}, FIGURES)
        self.assertIn("These data cannot tell (fewer than 10 patients)", report.page["text"])

    def test_an_empty_cohort(self) -> None:
        report = self.sample("0 0 paper untrained")
        self.assertEqual(set(report.page["figures"]), COHORT_FIGURES)
        self.assertIn("No model was trained", report.page["text"])
        self.assertIn("Ventilated for under 72 h", report.page["text"])
        self.assertEqual(report.read("patients.html")["figures"], {})


class SteroidReport(ReportTest):
    QUICK = "--steps 200 --validation 0 --refits 20 --shap-patients 12 --shap-samples 80"

    def study(self, stays: int, external: int, flags: str) -> Report:
        self.run_program(f"titrate simulate steroids --stays {stays} --out a")
        self.run_program(f"titrate simulate steroids --stays {external} --site b --out b")
        stays_path = self.folder / "a" / "stays.csv"
        listed = read_rows(stays_path)
        for n, stay in enumerate(listed):  # Values that no aggregate has by chance, as a share can be a lactate.
            stay["weight_kg"] = f"{float(stay['weight_kg']) + 0.0137 + n * 1e-4:.4f}"
        with open(stays_path, "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, [*listed[0], "ward"])
            writer.writeheader()
            writer.writerows(stay | {"ward": MARKUP if n % 2 else "east"} for n, stay in enumerate(listed))
        self.run_program(f"titrate steroids --data a --external b {self.QUICK} {flags} --out run")
        report = Report(self, self.browser, self.folder / "run")
        report.check_numbers()
        report.check_pieces("Simulated data")
        everyone = listed + read_rows(self.folder / "b" / "stays.csv")
        ids = [stay[key] for stay in everyone for key in ("stay_id", "patient_id")]
        states = read_rows(report.folder / "trajectories.csv")
        report.check_privacy(ids, [row[name] for row in states for name in ("weight", "iv_fluid") if row[name]])
        self.assertTrue(set(report.read("patients.html")["text"].split()) & set(ids))
        self.assertIn("No hidden confounding", report.page["text"])
        return report

    def test_a_whole_study(self) -> None:
        report = self.study(400, 120, "--folds 2 --subgroups sofa:7:11,ward")
        self.assertEqual(set(report.page["figures"]), STEROID_FIGURES)
        for name, figure in report.page["figures"].items():
            self.assertTrue(all(chart["marks"] or chart["cells"] for chart in figure["charts"]), name)
        self.assertIn(MARKUP, report.page["text"])
        cells = {(c["group"], c["row"], c["column"]): c["places"] for c in report.page["tables"]["values"]}
        self.assertEqual(
            cells["Development site, shaped reward", "Never treat", "FQE"][0],
            "/values/0/shaped/policies/never/fqe/value",
        )

        episodes = {row["id"]: row for row in read_rows(report.folder / "trajectories.csv")}.values()
        observed = sum(float(last["reward"]) * 0.99 ** int(last["step"]) for last in episodes) / len(episodes)
        self.assertAlmostEqual(report.at("/values/0/terminal/clinicians/observed/value"), observed, places=6)

    def test_the_paper_preset_and_a_tiny_external_site(self) -> None:
        report = self.study(400, 5, "--preset paper")
        cells = {(c["group"], c["row"], c["column"]): c for c in report.page["tables"]["published"]}
        self.assertEqual(cells["Development site", "Value of the policy", "Published"]["text"], "1.94")
        for row, name in (("Died in hospital",) * 2, ("Median age, years", "Age, years"), ("Median SOFA", "SOFA")):
            place = cells["Development site", row, "This run"]["places"][0]
            self.assertEqual(report.at(place.partition("sites")[0] + "name"), name)
        self.assertIn("External site: These data cannot tell: fewer than 30 patients", report.page["text"])


if __name__ == "__main__":
    if find_chromium():
        unittest.main(verbosity=2)
    else:
        print("SKIPPED: the browser test needs Chromium, which ./run test installs on Debian")
