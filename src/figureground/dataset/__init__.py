"""From box datasets to mask datasets, and their review."""

from figureground.dataset.annotated import AnnotatedPhoto, read_annotations, read_labels
from figureground.dataset.api import label
from figureground.dataset.formats import writers
from figureground.dataset.jobs.job import Job
from figureground.dataset.jobs.worker import CutOptions
from figureground.dataset.output.instances import annotation_file, write_dataset
from figureground.dataset.records import Annotation, LabelledPhoto
from figureground.dataset.store.database import Conflict
from figureground.dataset.store.editing import Action, Edit, Saved
from figureground.dataset.store.search import AnnotationRow, Filters, Page, PhotoRow
from figureground.dataset.summary import Summary

FORMATS_WRITTEN = tuple(writers())

__all__ = [
    "FORMATS_WRITTEN",
    "Action",
    "AnnotatedPhoto",
    "Annotation",
    "AnnotationRow",
    "Conflict",
    "CutOptions",
    "Edit",
    "Filters",
    "Job",
    "LabelledPhoto",
    "Page",
    "PhotoRow",
    "Saved",
    "Summary",
    "annotation_file",
    "label",
    "read_annotations",
    "read_labels",
    "write_dataset",
]
