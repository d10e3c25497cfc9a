"""Show the recorder's first page, where the operator enrols a speaker or resumes one."""

from itertools import count

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from avir_collect.session import Notice
from avir_collect.ui.theme import LEVELS, Panel, Text
from avir_prep.corpus.records import Consent, Speaker
from avir_prep.corpus.store import Store
from avir_prep.runtime.files import one_line
from avir_protocols.script import Field, Script


class EnrolPage(QWidget):
    """This page emits `enrolled` with a new speaker, or `resumed` with the id of a known one."""

    enrolled = pyqtSignal(Speaker)
    resumed = pyqtSignal(str)

    def __init__(self, store: Store, script: Script) -> None:
        super().__init__()
        self._store, self._script = store, script
        self._ids: list[str] = []
        self.pseudonym, self.form = QLineEdit(), QLineEdit()
        self.sex, self.first_lighting = QComboBox(), QComboBox()
        self.form.setPlaceholderText("Optional: a form's number, not a name")
        self.sex.addItems(["Not given", "Female", "Male", "Other"])
        self.first_lighting.addItems([lighting.title for lighting in script.lighting])
        self.fields = {field.key: _entry_for(field) for field in script.fields}
        self.consent = QCheckBox("The speaker has consented to being recorded")
        self.enrol, self.resume = QPushButton("Enrol and start"), QPushButton("Resume")
        self.enrol.setProperty("role", "main")
        self.speakers, self.notice = QListWidget(), Text(wrap=True)

        self.consent.toggled.connect(self.enrol.setEnabled)
        self.enrol.clicked.connect(self._enrol)
        self.pseudonym.returnPressed.connect(self.enrol.click)
        self.speakers.currentRowChanged.connect(lambda row: self.resume.setEnabled(row >= 0))
        self.speakers.itemActivated.connect(self.resume.click)
        self.resume.clicked.connect(lambda: self.resumed.emit(self._ids[self.speakers.currentRow()]))
        self._lay_out()

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.setSpacing(12 if len(self.fields) < 4 else 3)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignVCenter)
        form.addRow("Pseudonym", self.pseudonym)
        form.addRow("Sex", self.sex)
        for field in self._script.fields:
            form.addRow(Text(field.name), self.fields[field.key])
        if len(self._script.lighting) > 1:
            form.addRow("First lighting", self.first_lighting)
        form.addRow("Consent form", self.form)
        form.addRow(self.consent)
        new = Panel(
            Text("New speaker", "title"),
            Text("The pseudonym names their files. Do not use a real name.", "caption"),
            margin=27,
        )
        new.column.addLayout(form)
        new.column.addStretch()
        new.column.addWidget(self.enrol)
        known = Panel(
            Text("Enrolled speakers", "title"),
            Text("A session resumes at the first missing prompt.", "caption"),
            self.speakers,
            self.resume,
            margin=27,
        )
        panels = QHBoxLayout()
        panels.addStretch()
        for panel in new, known:
            panel.setFixedWidth(470)
            panel.setMinimumHeight(420)
            panels.addWidget(panel)
        panels.addStretch()

        script, root = self._script, self._store.root.resolve()
        kind = "simulated takes" if self._store.simulated else "takes"
        takes = len(script.prompts()) * len(script.lighting)
        title = Text("AVIR", "title")
        about = Text(
            f"Recording {kind} into {root.name}, with the script {script.name}: {takes} a speaker", "caption"
        )
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addStretch()
        for text in title, about, self.notice:
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        column.addWidget(title)
        column.addWidget(about)
        column.addLayout(panels)
        column.addWidget(self.notice)
        column.addStretch()
        self.notice.setMinimumHeight(44)

    def reset(self, notice: Notice | None) -> None:
        """List the enrolled speakers afresh, and clear the form, suggesting the next free pseudonym."""
        enrolled = self._store.speaker_ids()
        self._ids = [
            name for name in enrolled if self._store.take_folders(name) or not self._store.has_withdrawn(name)
        ]
        self.speakers.clear()
        for name in self._ids:
            prompts = {folder.parent for folder in self._store.take_folders(name)}
            self.speakers.addItem(f"{name}    {len(prompts)} recorded")
        taken = {name.lower() for name in enrolled}
        self.pseudonym.setText(next(name for n in count(1) if (name := f"s{n:02}") not in taken))
        self.form.clear()
        for entry in self.sex, *self.fields.values():
            entry.setCurrentIndex(0)
            entry.clearEditText()
        script = self._script
        self.first_lighting.setCurrentIndex(
            len(self._ids) % len(script.lighting) if script.rotate_lighting else 0
        )
        self.consent.setChecked(False)
        self.enrol.setEnabled(False)
        self.resume.setEnabled(False)
        self.pseudonym.setFocus()
        self.tell(notice)

    def tell(self, notice: Notice | None) -> None:
        """Show a notice under the panels, or clear it."""
        self.notice.say(notice.text if notice else "", LEVELS[notice.level] if notice else "")

    def _enrol(self) -> None:
        answers = {key: one_line(entry.currentText()) for key, entry in self.fields.items()}
        answers["sex"] = self.sex.currentText().lower() if self.sex.currentIndex() else ""
        self.enrolled.emit(
            Speaker(
                self.pseudonym.text().strip(),
                Consent(self.consent.isChecked(), self.form.text().strip()),
                self._script.lighting[self.first_lighting.currentIndex()].id,
                {key: answer for key, answer in answers.items() if answer},
            )
        )


def _entry_for(field: Field) -> QComboBox:
    """A field with no choices takes any text."""
    entry = QComboBox()
    entry.addItems(["", *field.choices])
    entry.setEditable(not field.choices)
    return entry
