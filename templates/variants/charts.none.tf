# No manifest is a chart.
locals {
  charts = {}
}
