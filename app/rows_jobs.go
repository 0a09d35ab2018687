package app

var jobsRows = rows{}
