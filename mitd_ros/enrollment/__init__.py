"""From a user's pictures to an object model and a report. Nothing here touches the disk."""
