"""Workbooks: XLSX, XLSB, XLS and ODS in, and XLSX out."""
