package app

var driversRows = rows{}
