# Resources of many types with many optional arguments, for measuring how often the culprit of a lost
# value is named. It is meant for moto, which forgets many of them. See docs/wire.md.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

variable "endpoint" {
  description = "The address of moto on loopback. Set AWS_ENDPOINT_URL to it too."
}

provider "aws" {
  region                  = "eu-west-1"
  access_key              = "test"
  secret_key              = "test"
  skip_metadata_api_check = true
  s3_use_path_style       = true
  http_proxy              = var.endpoint
  https_proxy             = var.endpoint
}

locals {
  names = { for i, name in ["amber", "birch", "cedar", "delta"] : name => i + 1 }
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "states.amazonaws.com" } }]
  })
}

resource "aws_sns_topic" "a" {
  for_each                          = local.names
  name                              = "topic-${each.key}"
  display_name                      = "Topic of ${each.key}"
  signature_version                 = 2
  sqs_success_feedback_sample_rate  = 10 * each.value
  http_success_feedback_sample_rate = 50
  tracing_config                    = "Active"
  tags                              = { Owner = each.key }
}

resource "aws_sqs_queue" "a" {
  for_each                   = local.names
  name                       = "queue-${each.key}"
  delay_seconds              = each.value
  max_message_size           = 2048
  message_retention_seconds  = 86400
  visibility_timeout_seconds = 45
}

resource "aws_vpc" "a" {
  for_each             = local.names
  cidr_block           = "10.${each.value}.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = each.key }
}

resource "aws_subnet" "a" {
  for_each          = local.names
  vpc_id            = aws_vpc.a[each.key].id
  cidr_block        = "10.${each.value}.1.0/24"
  availability_zone = "eu-west-1a"
}

resource "aws_subnet" "b" {
  for_each          = local.names
  vpc_id            = aws_vpc.a[each.key].id
  cidr_block        = "10.${each.value}.2.0/24"
  availability_zone = "eu-west-1b"
}

resource "aws_security_group" "a" {
  for_each    = local.names
  name        = "group-${each.key}"
  description = "Group of ${each.key}"
  vpc_id      = aws_vpc.a[each.key].id

  ingress {
    description = "web of ${each.key}"
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_vpc_dhcp_options" "a" {
  for_each                          = local.names
  domain_name                       = "${each.key}.example.test"
  ntp_servers                       = ["10.0.0.${each.value}"]
  ipv6_address_preferred_lease_time = 1440
}

resource "aws_ebs_volume" "a" {
  for_each          = local.names
  availability_zone = "eu-west-1a"
  size              = 10 * each.value
  type              = "gp3"
  iops              = 3100
  throughput        = 130
}

resource "aws_launch_template" "a" {
  for_each                = local.names
  name                    = "template-${each.key}"
  description             = "Template of ${each.key}"
  image_id                = "ami-12c6146b"
  instance_type           = "t3.micro"
  disable_api_termination = true

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }
}

resource "aws_autoscaling_group" "a" {
  for_each                  = local.names
  name                      = "fleet-${each.key}"
  min_size                  = 0
  max_size                  = each.value
  vpc_zone_identifier       = [aws_subnet.a[each.key].id]
  default_cooldown          = 0
  health_check_grace_period = 0
  default_instance_warmup   = 30
  max_instance_lifetime     = 86400 * each.value
  capacity_rebalance        = true
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.a[each.key].id
    version = "1"
  }
}

resource "aws_lb_target_group" "a" {
  for_each             = local.names
  name                 = "targets-${each.key}"
  port                 = 8080
  protocol             = "HTTP"
  vpc_id               = aws_vpc.a[each.key].id
  deregistration_delay = 20
  slow_start           = 40

  health_check {
    path    = "/${each.key}"
    matcher = "200-299"
  }
}

resource "aws_iam_role" "a" {
  for_each             = local.names
  name                 = "role-${each.key}"
  description          = "Role of ${each.key}"
  max_session_duration = 7200
  assume_role_policy   = local.trust
}

resource "aws_iam_policy" "a" {
  for_each    = local.names
  name        = "policy-${each.key}"
  description = "Policy of ${each.key}"
  policy      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" }] })
}

resource "aws_iam_user" "a" {
  for_each             = local.names
  name                 = "user-${each.key}"
  path                 = "/people/"
  permissions_boundary = aws_iam_policy.a[each.key].arn
}

resource "aws_s3_bucket" "a" {
  for_each = local.names
  bucket   = "bucket-${each.key}"
  tags     = { Owner = each.key }
}

resource "aws_s3_bucket_cors_configuration" "a" {
  for_each = local.names
  bucket   = aws_s3_bucket.a[each.key].id

  cors_rule {
    id              = "rule-${each.key}"
    allowed_methods = ["GET"]
    allowed_origins = ["https://app.example.test"]
    max_age_seconds = 300
  }
}

resource "aws_dynamodb_table" "a" {
  for_each     = local.names
  name         = "table-${each.key}"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  table_class  = "STANDARD_INFREQUENT_ACCESS"

  attribute {
    name = "id"
    type = "S"
  }

  on_demand_throughput {
    max_read_request_units = 100 * each.value
  }
}

resource "aws_cloudwatch_log_group" "a" {
  for_each          = local.names
  name              = "/logs/${each.key}"
  retention_in_days = 14
  log_group_class   = "INFREQUENT_ACCESS"
}

resource "aws_cloudwatch_event_bus" "a" {
  for_each    = local.names
  name        = "bus-${each.key}"
  description = "Bus of ${each.key}"

  log_config {
    level          = "ERROR"
    include_detail = "FULL"
  }
}

resource "aws_cloudwatch_event_rule" "a" {
  for_each            = local.names
  name                = "rule-${each.key}"
  description         = "Rule of ${each.key}"
  schedule_expression = "rate(${each.value + 1} hours)"
}

resource "aws_ssm_parameter" "a" {
  for_each        = local.names
  name            = "/settings/${each.key}"
  type            = "String"
  insecure_value  = "value-${each.key}"
  description     = "Setting of ${each.key}"
  allowed_pattern = "^value-.*"
  tier            = "Advanced"
}

resource "aws_secretsmanager_secret" "a" {
  for_each    = local.names
  name        = "entry-${each.key}"
  description = "Entry of ${each.key}"
}

resource "aws_ecr_repository" "a" {
  for_each             = local.names
  name                 = "images-${each.key}"
  image_tag_mutability = "IMMUTABLE"

  image_scanning_configuration {
    scan_on_push = true
  }
}

resource "aws_ecs_cluster" "a" {
  for_each = local.names
  name     = "cluster-${each.key}"

  setting {
    name  = "containerInsights"
    value = "enabled"
  }
}

resource "aws_db_parameter_group" "a" {
  for_each = local.names
  name     = "parameters-${each.key}"
  family   = "postgres16"

  parameter {
    name  = "work_mem"
    value = 4096 * each.value
  }
}

resource "aws_db_subnet_group" "a" {
  for_each    = local.names
  name        = "subnets-${each.key}"
  description = "Subnets of ${each.key}"
  subnet_ids  = [aws_subnet.a[each.key].id, aws_subnet.b[each.key].id]
}

resource "aws_api_gateway_rest_api" "a" {
  for_each                 = local.names
  name                     = "rest-${each.key}"
  description              = "API of ${each.key}"
  binary_media_types       = ["image/png"]
  minimum_compression_size = 1000 + each.value
}

resource "aws_apigatewayv2_api" "a" {
  for_each        = local.names
  name            = "http-${each.key}"
  protocol_type   = "HTTP"
  version         = "v${each.value}"
  ip_address_type = "dualstack"
}

resource "aws_glue_catalog_database" "a" {
  for_each     = local.names
  name         = "catalog_${each.key}"
  description  = "Catalog of ${each.key}"
  location_uri = "s3://bucket-${each.key}/data"
  parameters   = { owner = each.key }
}

resource "aws_cognito_user_pool" "a" {
  for_each            = local.names
  name                = "pool-${each.key}"
  deletion_protection = "ACTIVE"
  user_pool_tier      = "PLUS"

  password_policy {
    minimum_length                   = 10 + each.value
    temporary_password_validity_days = 3
  }
}
